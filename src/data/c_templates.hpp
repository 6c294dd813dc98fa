#pragma once

#include <string_view>

// The parts of an exported model that are the same for all, as patterns for fmt. `name` and `NAME`
// are the prefix. Users' programs call what these declare.

namespace jiffy::data {

struct CTemplate {
  std::string_view declarations;
  std::string_view definitions;
};

inline constexpr CTemplate kArrayInputs = {
    R"(/* The values are an array of shape {shape}, in row-major order, as in training: not scaled. */
enum {{ {NAME}_INPUTS = {count} }};
)",
    ""};

inline constexpr CTemplate kTableInputs = {
    R"(/* Where each column goes among the values. Give numbers as they were in the table, not scaled,
 * and NAN, from math.h, for whatever is missing. */
enum {{
{constants}  {NAME}_INPUTS
}};
extern const char *const {name}_input_names[{NAME}_INPUTS];
)",
    R"(const char *const {name}_input_names[{NAME}_INPUTS] = {{
{names}}};
)"};

inline constexpr CTemplate kCategoryFunction = {
    R"(
/* The value for one input's category, given in UTF-8. {ignored} do not matter,
 * unless they tell two categories apart. A null pointer, or text that the model does not know,
 * gives NAN. */
double {name}_category(int input, const char *text);
)",
    R"(
/* A text is compared as it is (likeness 0), then with its typography evened out (1), and then
 * without a final full stop and perhaps without its case (2). These are in rising order. */
static const struct {{
  int input, likeness, position;
  const char *key;
}} {name}_categories[] = {{
{categories}}};

/* A character, and what it counts as. A letter's accents are sorted by `orders`, byte for byte. */
static const struct {name}_fold {{
  int likeness;
  const char *from, *to, *orders;
}} {name}_folds[] = {{
{folds}  {{0, NULL, NULL, NULL}}
}};

/* Returns 0 if the key would be longer than any category's. */
static int {name}_make_key(const char *text, int likeness, char key[{room}]) {{
  unsigned char orders[{room}];
  size_t size = 0;
  int after_space = 0;
  while (*text != '\0') {{
    const struct {name}_fold *fold = {name}_folds;
    while (fold->from &&
           (fold->likeness != likeness || strncmp(text, fold->from, strlen(fold->from)) != 0)) {{
      ++fold;
    }}
    const char *const letters = fold->from ? fold->to : text;
    const size_t length = fold->from ? strlen(letters) : 1;
    text += fold->from ? strlen(fold->from) : 1;
    if (*letters == ' ' || length == 0) {{
      after_space = after_space || (length > 0 && size > 0);
      continue;
    }}
    if (size + (after_space ? 1 : 0) + length >= {room}) return 0;
    if (after_space) {{
      orders[size] = 0;
      key[size++] = ' ';
    }}
    after_space = 0;
    for (size_t byte = 0; byte < length; ++byte) {{
      const unsigned char order = fold->from ? (unsigned char)fold->orders[byte] : 0;
      size_t at = size++;
      for (; order > 0 && at > 0 && orders[at - 1] > order; --at) {{
        orders[at] = orders[at - 1];
        key[at] = key[at - 1];
      }}
      orders[at] = order;
      key[at] = letters[byte];
    }}
  }}
  /* "Inc." is "Inc". */
  if (likeness == 2 && size > 1 && key[size - 1] == '.' && !strchr(". 0123456789", key[size - 2])) {{
    --size;
  }}
  key[size] = '\0';
  return 1;
}}

double {name}_category(int input, const char *text) {{
  char key[{room}];
  for (int likeness = 0; text && likeness < 3; ++likeness) {{
    size_t first = 0, end = sizeof {name}_categories / sizeof *{name}_categories;
    if (likeness > 0 && !{name}_make_key(text, likeness, key)) continue;
    while (first < end) {{
      const size_t at = first + (end - first) / 2;
      int order = (input > {name}_categories[at].input) - (input < {name}_categories[at].input);
      if (order == 0) order = likeness - {name}_categories[at].likeness;
      if (order == 0) order = strcmp(likeness > 0 ? key : text, {name}_categories[at].key);
      if (order == 0) return {name}_categories[at].position;
      if (order < 0) {{
        end = at;
      }} else {{
        first = at + 1;
      }}
    }}
  }}
  return NAN;
}}
)"};

inline constexpr CTemplate kDateFunction = {
    R"(
/* The value for a date: days since 1970-01-01. Add a fraction for the time of day, or else divide a
 * Unix time by 86400.0. A month or a day that is out of range gives NAN. */
double {name}_date(int year, int month, int day);
)",
    R"(
double {name}_date(int year, int month, int day) {{
  static const int lengths[] = {{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}};
  const int is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  if (month < 1 || month > 12) return NAN;
  if (day < 1 || day > lengths[month - 1] + (is_leap && month == 2)) return NAN;
  const double past = year - 1.0;
  double days = 365 * past + floor(past / 4) - floor(past / 100) + floor(past / 400) - 719163 + day;
  for (int earlier = 1; earlier < month; ++earlier) days += lengths[earlier - 1];
  return days + (is_leap && month > 2);
}}
)"};

inline constexpr CTemplate kRegressor = {
    R"(
/* The prediction, in the target's units. It keeps a workspace on the stack. */
double {name}_predict(const double values[{NAME}_INPUTS]);
)",
    R"(
double {name}_predict(const double values[{NAME}_INPUTS]) {{
  {name}_workspace workspace;
  double prediction;
  return {name}_run(values, &prediction, &workspace) == {NAME}_RUN_OK ? prediction : NAN;
}}
)"};

inline constexpr CTemplate kClassifier = {
    R"(
enum {{ {NAME}_CLASSES = {count} }};
extern const char *const {name}_class_names[{NAME}_CLASSES];

/* The likeliest class, as a position in those names; or -1 if a value is so large that there is no
 * answer. Unless `probabilities` is null, it gets each class's. It keeps a workspace on the stack. */
int {name}_predict(const double values[{NAME}_INPUTS], double *probabilities);
)",
    R"(
const char *const {name}_class_names[{NAME}_CLASSES] = {{
{names}}};

int {name}_predict(const double values[{NAME}_INPUTS], double *probabilities) {{
  {name}_workspace workspace;
  double unwanted[{NAME}_CLASSES];
  int64_t prediction;
  if (!probabilities) probabilities = unwanted;
  if ({name}_run(values, &prediction, probabilities, &workspace) != {NAME}_RUN_OK) return -1;
  return isnan(probabilities[prediction]) ? -1 : (int)prediction;
}}
)"};

}  // namespace jiffy::data
