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
/* The value for one input's category, given in UTF-8. {ignored} do not matter.
 * A null pointer, or text that the model does not know, gives NAN. */
double {name}_category(int input, const char *text);
)",
    R"(
static const struct {{
  int input, position;
  const char *folded;
}} {name}_categories[] = {{
{categories}}};

/* A character, and what it counts as. */
static const char *const {name}_folds[][2] = {{
{folds}  {{NULL, NULL}}
}};

static int {name}_matches(const char *text, const char *folded) {{
  const char *const start = folded;
  int after_space = 0, after_stop = 0;
  while (*text != '\0') {{
    const char *const(*fold)[2] = {name}_folds;
    while ((*fold)[0] && strncmp(text, (*fold)[0], strlen((*fold)[0])) != 0) ++fold;
    const char *const letters = (*fold)[0] ? (*fold)[1] : text;
    const size_t length = (*fold)[0] ? strlen(letters) : 1;
    text += (*fold)[0] ? strlen((*fold)[0]) : 1;
    if (*letters == ' ' || length == 0) {{
      after_space = after_space || (length > 0 && folded != start);
      continue;
    }}
    /* "Inc." is "Inc". */
    if (*letters == '.' && length == 1 && *folded == '\0' && folded != start && !after_space &&
        !strchr(".0123456789", folded[-1]) && !after_stop++) {{
      continue;
    }}
    if (after_space && *folded++ != ' ') return 0;
    if (strncmp(folded, letters, length) != 0) return 0;
    folded += length;
    after_space = 0;
  }}
  return *folded == '\0';
}}

double {name}_category(int input, const char *text) {{
  const size_t count = sizeof {name}_categories / sizeof *{name}_categories;
  for (size_t at = 0; text && at < count; ++at) {{
    if ({name}_categories[at].input != input) continue;
    if ({name}_matches(text, {name}_categories[at].folded)) return {name}_categories[at].position;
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
