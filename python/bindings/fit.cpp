// The training loop. Its options come as a dict, and its result goes back as one.

#include "fit.hpp"

#include <atomic>

#include "define.hpp"
#include "jiffy/optim/schedule.hpp"
#include "jiffy/plot/text.hpp"
#include "jiffy/train/fit.hpp"
#include "learner.hpp"

namespace jiffy::python {
namespace {

class FitCall {
 public:
  FitCall(nb::handle learner, nb::handle given) : learner_(learner), given_(given) {
    read_numbers();
    read_callbacks();
  }

  train::FitResult run() const {
    try {
      const Running running;
      return detail::fit_learner(learner_.get(), options_, host_);
    } catch (const train::Diverged& diverged) {
      const nb::object error = item("diverged")(diverged.what(), diverged.epoch, diverged.loss);
      PyErr_SetObject(error.type().ptr(), error.ptr());
      throw nb::python_error();
    }
  }

 private:
  /// The dict keeps it alive.
  nb::handle item(const char* name) const { return nb::object(given_[name]).ptr(); }

  template <class T>
  void take(const char* name, T& field) const {
    try {
      field = read<T>(item(name));
    } catch (const BadArgument& error) {
      throw BadArgument(std::string("`") + name + "`: " + error.what(), error.kind());
    }
  }

  void read_numbers() {
    take("epochs", options_.epochs);
    take("batch", options_.batch);
    take("shuffle", options_.shuffle);
    take("drop_last", options_.drop_last);
    take("seed", options_.seed);
    take("clip_norm", options_.clip_norm);
    take("streams", options_.streams);
    take("precision.values", options_.precision.values);
    take("precision.gradients", options_.precision.gradients);
    take("loss_scale.initial", options_.loss_scale.initial);
    take("loss_scale.growth_interval", options_.loss_scale.growth_interval);
    take("compile", options_.compile);
    take("patience", options_.patience);
    take("checkpoint.path", options_.checkpoint.path);
    take("checkpoint.resume", options_.checkpoint.resume);
    take("checkpoint.every_seconds", options_.checkpoint.every_seconds);
    take("checkpoint.exact", options_.checkpoint.exact);
    if (!item("profile").is_none()) take("profile", options_.profile.emplace().samples);
  }

  void read_callbacks() {
    options_.stop = &is_stopping_;
    host_.poll = [this] {
      const WithGil gil;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      look_for_stop();
    };
    if (const nb::handle draw = item("draw"); !draw.is_none()) {
      options_.progress_bar = true;
      host_.draw = [draw](const std::string& text) {
        const WithGil gil;
        draw(write(text));
      };
    }
    if (const nb::handle schedule = item("schedule"); PyCapsule_CheckExact(schedule.ptr())) {
      options_.schedule = *read<Held<optim::Schedule>>(schedule);
    } else if (!schedule.is_none()) {
      options_.schedule = [schedule](Integer step) {
        const WithGil gil;
        return read<double>(schedule(step));
      };
    }
    options_.on_batch = reporter(item("on_batch"));
    options_.on_epoch = reporter(item("on_epoch"));
    if (const nb::handle validate = item("validate"); !validate.is_none())
      options_.validate = [this, validate] { return call_back<double>(validate); };
    if (const nb::handle save = item("checkpoint.save"); !save.is_none()) {
      options_.checkpoint.save = [this, save](const train::Checkpoint& checkpoint) {
        call_back<void>(save, checkpoint);
      };
    }
  }

  /// The callback takes the fields of a `Progress`, and returns whether to stop.
  std::function<void(train::Progress&)> reporter(nb::handle callback) {
    if (callback.is_none()) return {};
    return [this, callback](train::Progress& at) {
      at.stop = call_back<bool>(callback, at.epoch, at.epochs, at.step, at.steps, at.loss, at.rate,
                                at.score);
    };
  }

  /// Calls a function that is lent the model and the optimiser.
  template <class Result, class... Arguments>
  Result call_back(nb::handle function, const Arguments&... arguments) {
    const WithGil gil;
    learner_.expect_changes();
    const nb::object result = function(write(arguments)...);
    look_for_stop();
    if constexpr (!std::is_void_v<Result>) return read<Result>(result);
  }

  void look_for_stop() {
    if (read<bool>(should_stop_())) is_stopping_ = true;
  }

  PythonLearner learner_;
  nb::handle given_;
  nb::handle should_stop_ = item("should_stop");
  std::atomic<bool> is_stopping_ = false;
  train::FitOptions options_;
  detail::FitHost host_;
};

nb::object fit(nb::handle learner, nb::handle options) {
  FitCall call(learner, options);
  const train::FitResult result = call.run();
  nb::dict fields;
  fields["batch_losses"] = write(result.batch_losses);
  fields["rates"] = write(result.rates);
  fields["epoch_losses"] = write(result.epoch_losses);
  fields["scores"] = write(result.scores);
  fields["best_epoch"] = write(result.best_epoch);
  fields["skipped_steps"] = write(result.skipped_steps);
  fields["stopped"] = write(result.stopped);
  fields["compile_seconds"] = write(result.compile_seconds);
  fields["train_seconds"] = write(result.train_seconds);
  fields["first_step_seconds"] = write(result.first_step_seconds);
  fields["memory_bytes"] = write(result.memory_bytes);
  fields["profile"] = result.profile ? write(hold(*result.profile)) : nb::none();
  return fields;
}

/// Any of these may wait for the other ranks.
template <int (*Function)()>
int without_gil() {
  const Running running;
  return Function();
}

nb::object broadcast_bytes(std::string bytes) {
  {
    const Running running;
    bytes = train::broadcast(std::move(bytes));
  }
  return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

void bind_fit(nb::module_& m) {
  define(m, "fit", fit);
  define(
      m, "cast_floats",
      +[](const Tensors& leaves, DType dtype) { return train::cast(leaves, dtype); });
  define(
      m, "load_best",
      +[](const train::Checkpoint& checkpoint, std::map<std::string, Tensor> model) {
        train::load_best(checkpoint, model);
        return model;
      });
  define(
      m, "is_terminal", +[](int descriptor) { return plot::terminal_of(descriptor).interactive; });
  define(m, "rank", without_gil<train::rank>);
  define(m, "world_size", without_gil<train::world_size>);
  define(m, "broadcast_bytes", broadcast_bytes);
}

}  // namespace jiffy::python
