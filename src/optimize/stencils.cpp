#include "optimize/stencils.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "graph/rebuilder.hpp"
#include "optimize/prune.hpp"
#include "optimize/simplify.hpp"

namespace jiffy::optimize {
namespace {

using graph::Graph;
using graph::NodeId;
using graph::NodeIds;
using graph::Op;
using graph::View;

/// These bound the code. Three axes with two seams each make 27 pieces.
constexpr std::size_t kMostPieces = 27;
constexpr std::size_t kMostStencilNodes = 96;
constexpr int kMostSlices = 4;

/// With fewer elements, the edges' kernels cost more than the copies that they save.
bool is_worth_cutting(Dims shape) {
  return element_count(shape) >= (shape.size() == 1 ? 256 : 1024);
}

/// Whether an update replaces a box by a slice of another array or by a constant.
bool copies_a_box(const Graph& graph, NodeId id) {
  const NodeId value = graph.input(id, 1);
  const bool is_copy = graph.op(value) == Op::view || graph.op(value) == Op::constant ||
                       graph.op(value) == Op::parameter;
  if (!is_copy || graph.rank(value) != graph.rank(id)) return false;
  const View view = graph.view(id);
  for (std::size_t axis = 0; axis < view.walks.size(); ++axis) {
    if (graph.shape(value)[axis] != 1 && view.walks[axis] != View::Walk{axis, 1}) return false;
  }
  return true;
}

bool is_patchwork(const Graph& graph, NodeId id) {
  if (graph.op(id) != Op::update || !is_worth_cutting(graph.shape(id))) return false;
  for (int count = 0; graph.op(id) == Op::update; id = graph.input(id, 0)) {
    if (++count > kMostSlices || !copies_a_box(graph, id)) return false;
  }
  return graph.op(id) == Op::constant;
}

bool has_patchwork(const Graph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_patchwork(graph, id) || (graph.op(id) == Op::scan && has_patchwork(graph.body(id))))
      return true;
  }
  return false;
}

struct Box {
  Shape start;
  Shape shape;

  /// Of an array whose first element lies at `origin`.
  graph::Attributes view_from(Dims origin) const {
    View view = View::identity(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      view.start[axis] = start[axis] - origin[axis];
    return view.encode();
  }
};

class StencilCutter {
 public:
  explicit StencilCutter(const Graph& graph)
      : in_(graph), rebuilder_(graph), uses_(graph::count_uses(graph)), map_uses_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (graph.op(id) != Op::map) continue;
      for (const NodeId input : graph.inputs(id)) ++map_uses_[input];
    }
  }

  /// Nothing, if there is no stencil.
  std::optional<Graph> run() && {
    bool is_changed = false;
    for (NodeId id = 0; id < in_.size(); ++id) {
      graph::Primitive primitive = in_.primitive(id);
      if (in_.op(id) == Op::scan && has_patchwork(in_.body(id))) {
        if (std::optional<Graph> body = StencilCutter(in_.body(id)).run()) {
          primitive.body = std::make_shared<const Graph>(std::move(*body));
          is_changed = true;
        }
      }
      const bool is_root =
          in_.op(id) == Op::map && !is_inner(id) && is_worth_cutting(in_.shape(id));
      const std::vector<Box> pieces = is_root ? pieces_of(id) : std::vector<Box>();
      if (pieces.empty()) {
        rebuilder_.copy(id, primitive, in_.inputs(id));
      } else {
        rebuilder_.renamed[id] = assemble(id, pieces);
        is_changed = true;
      }
    }
    return is_changed ? std::optional(std::move(rebuilder_).finish()) : std::nullopt;
  }

 private:
  /// Whether it is elementwise work that only serves one more piece of such work.
  bool is_inner(NodeId id) const {
    return in_.op(id) == Op::map && uses_[id] == 1 && map_uses_[id] == 1;
  }
  bool is_read_in_pieces(NodeId id) const {
    return uses_[id] == map_uses_[id] && is_patchwork(in_, id);
  }

  /// None, if the work that ends in this node is not worth cutting.
  std::vector<Box> pieces_of(NodeId root) const {
    NodeIds tree{root};
    NodeIds patchworks;
    for (std::size_t at = 0; at < tree.size() && tree.size() <= kMostStencilNodes; ++at) {
      for (const NodeId input : in_.inputs(tree[at])) {
        if (is_inner(input)) tree.push_back(input);
        if (is_read_in_pieces(input) && std::ranges::count(patchworks, input) == 0)
          patchworks.push_back(input);
      }
    }
    // Cutting may cost the work a fusion, which one copy would not repay.
    if (tree.size() > kMostStencilNodes || patchworks.size() < 2) return {};

    std::vector<Box> pieces(1);
    for (std::size_t axis = 0; axis < in_.rank(root); ++axis) {
      std::vector<std::int64_t> seams{0, in_.shape(root)[axis]};
      for (NodeId id : patchworks) {
        for (; in_.op(id) == Op::update; id = in_.input(id, 0)) {
          seams.push_back(in_.view(id).start[axis]);
          seams.push_back(seams.back() + in_.shape(in_.input(id, 1))[axis]);
        }
      }
      std::ranges::sort(seams);
      for (const Box& whole : std::exchange(pieces, {})) {
        for (std::size_t at = 1; at < seams.size(); ++at) {
          if (seams[at] == seams[at - 1]) continue;
          Box& piece = pieces.emplace_back(whole);
          piece.start.push_back(seams[at - 1]);
          piece.shape.push_back(seams[at] - seams[at - 1]);
        }
      }
      if (pieces.size() > kMostPieces) return {};
    }
    const auto is_interior = [&](const Box& piece) {
      return 4 * element_count(piece.shape) >= 3 * element_count(in_.shape(root));
    };
    return std::ranges::any_of(pieces, is_interior) ? pieces : std::vector<Box>();
  }

  NodeId add_view(NodeId id, const Box& piece, Dims origin) {
    return rebuilder_.out.add(
        {.op = Op::view, .stage = in_.stage(id), .attributes = piece.view_from(origin)},
        NodeIds{rebuilder_.renamed[id]}, piece.shape, in_.dtype(id));
  }

  NodeId read_piece(NodeId id, const Box& piece) {
    if (is_inner(id)) return compute_piece(id, piece);
    for (const bool looks_in = is_read_in_pieces(id); looks_in && in_.op(id) == Op::update;
         id = in_.input(id, 0)) {
      const NodeId value = in_.input(id, 1);
      const View place = in_.view(id);
      bool holds_piece = true;
      for (std::size_t axis = 0; axis < place.start.size(); ++axis) {
        const std::int64_t offset = piece.start[axis] - place.start[axis];
        holds_piece = holds_piece && offset >= 0 && offset < in_.shape(value)[axis];
      }
      if (holds_piece) return add_view(value, piece, place.start);
    }
    return add_view(id, piece, View::origin(in_.rank(id)).start);
  }

  NodeId compute_piece(NodeId id, const Box& piece) {
    NodeIds inputs;
    for (const NodeId input : in_.inputs(id)) inputs.push_back(read_piece(input, piece));
    return rebuilder_.out.add(in_.primitive(id), inputs, piece.shape, in_.dtype(id));
  }

  NodeId assemble(NodeId root, const std::vector<Box>& pieces) {
    Graph& out = rebuilder_.out;
    NodeIds values;
    for (const Box& piece : pieces) values.push_back(compute_piece(root, piece));
    NodeId whole = out.add_constant(0, in_.shape(root), in_.dtype(root));
    for (std::size_t at = 0; at < pieces.size(); ++at) {
      const graph::Attributes place = pieces[at].view_from(View::origin(in_.rank(root)).start);
      whole = out.add({.op = Op::update, .stage = in_.stage(root), .attributes = place},
                      NodeIds{whole, values[at]}, in_.shape(root), in_.dtype(root));
    }
    return whole;
  }

  const Graph& in_;
  graph::Rebuilder rebuilder_;
  std::vector<int> uses_;
  /// Those of them that are by elementwise work.
  std::vector<int> map_uses_;
};

}  // namespace

Graph cut_stencils(Graph graph) {
  const std::optional<Graph> cut = has_patchwork(graph) ? StencilCutter(graph).run() : std::nullopt;
  Rewrites ignored;
  return cut ? prune(simplify(*cut, Routines::called, ignored)) : std::move(graph);
}

}  // namespace jiffy::optimize
