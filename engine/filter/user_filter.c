#include "filter/user_filter.h"

#include "core/text.h"
#include "filter/step.h"
#include "kernels/table.h"

#include <libavutil/avstring.h>
#include <limits.h>
#include <string.h>

static bool is_word_character(char c)
{
    return c == '_' || av_isdigit(c) || (av_tolower(c) >= 'a' && av_tolower(c) <= 'z') ||
           (c & 0x80);
}

// A backslash joins a line to the next.
static const char *line_end(const char *text)
{
    for (; *text && *text != '\n'; text++)
        if (*text == '\\')
            text += av_strstart(text + 1, "\r\n", NULL) ? 2 : text[1] == '\n';
    return text;
}

static const char *comment_end(const char *text)
{
    const char *close = strstr(text + 2, "*/");
    return close ? close + 2 : text + strlen(text);
}

static const char *skip_blanks(const char *text)
{
    for (;;) {
        if (av_isspace(*text))
            text++;
        else if (av_strstart(text, "//", NULL))
            text = line_end(text);
        else if (av_strstart(text, "/*", NULL))
            text = comment_end(text);
        else
            return text;
    }
}

static const char *quoted_end(const char *text)
{
    const char quote = *text++;
    for (; *text && *text != quote && *text != '\n'; text++)
        text += *text == '\\' && text[1];
    return text + (*text == quote);
}

static const char *directive_end(const char *text)
{
    const char *end = line_end(text);
    while (text < end && !av_strstart(text, "//", NULL)) {
        // A comment that begins in the line may end in a later one.
        if (av_strstart(text, "/*", NULL))
            end = line_end(text = comment_end(text));
        else
            text = *text == '"' ? quoted_end(text) : text + 1;
    }
    return end;
}

lf_token lf_token_at(const char *text)
{
    const char *begin = skip_blanks(text), *end = begin;
    if (!*begin)
        return (lf_token){LF_TOKEN_END, begin, begin};
    if (*begin == '#')
        return (lf_token){LF_TOKEN_DIRECTIVE, begin, directive_end(begin)};
    if (*begin == '"' || *begin == '\'')
        return (lf_token){*begin == '"' ? LF_TOKEN_STRING : LF_TOKEN_SIGN, begin,
                          quoted_end(begin)};
    if (av_isdigit(*begin) || (*begin == '.' && av_isdigit(begin[1]))) {
        while (is_word_character(*end) || *end == '.' ||
               ((*end == '-' || *end == '+') && av_tolower(end[-1]) == 'e'))
            end++;
        return (lf_token){LF_TOKEN_NUMBER, begin, end};
    }
    while (is_word_character(*end))
        end++;
    return end > begin ? (lf_token){LF_TOKEN_WORD, begin, end}
                       : (lf_token){LF_TOKEN_SIGN, begin, begin + 1};
}

bool lf_token_is(lf_token token, const char *text)
{
    const size_t length = (size_t)lf_token_length(token);
    return strlen(text) == length && memcmp(token.begin, text, length) == 0;
}

bool lf_token_is_sign(lf_token token, const char *signs)
{
    return token.kind == LF_TOKEN_SIGN && strchr(signs, *token.begin);
}

enum { MAX_NESTING = 256, LARGEST_VALUE = 1000000000, LARGEST_GROUP = 1024 };

// Traits that only speed a built-in filter up mean nothing here: a wrong one would spoil the
// result.
static const struct {
    const char *word;
    unsigned trait;
} declared_traits[] =
    {
        {"0", 0},
        {"PER_PIXEL", 0},
        {"DISCARDS_CHROMA", 0},
        {"KEEPS_CHROMA", 0},
        {"KEEPS_LUMA", 0},
        {"TABULATED", 0},
        {"OUTLINES", LF_OUTLINES},
        {"HIDES", LF_HIDES},
        {"READS_AREA", LF_READS_AREA},
        {"READS_NEIGHBOURS", LF_READS_NEIGHBOURS},
        {"READS_WINDOW", LF_READS_WINDOW},
        {"READS_HISTOGRAM", LF_READS_HISTOGRAM},
},
  implied_traits[] = {
      {"totals_of", LF_READS_AREA},
      {"totals_around", LF_READS_AREA},
      {"luma_near", LF_READS_NEIGHBOURS},
      {"pixel_near", LF_READS_NEIGHBOURS},
      {"window_total", LF_READS_WINDOW},
      {"otsu_level", LF_READS_HISTOGRAM},
      {"pixel_at", LF_READS_NEIGHBOURS},
      {"previous_input", LF_READS_LAST_INPUT},
      {"previous_output", LF_READS_LAST_OUTPUT},
};

typedef struct {
    const char *word, *form;
    lf_parameter_type type;
    bool has_auto;
} parameter_kind;

static const parameter_kind parameter_kinds[] = {
    {"NUMBER", "NUMBER(name, default, min, max, \"help\")", LF_PARAMETER_NUMBER, false},
    {"AUTO_NUMBER", "AUTO_NUMBER(name, max, \"help\")", LF_PARAMETER_NUMBER, true},
    {"REAL", "REAL(name, default, min, max, \"help\")", LF_PARAMETER_REAL, false},
    {"COLOR", "COLOR(name, \"default\", \"help\")", LF_PARAMETER_COLOR, false},
    {"CHOICE", "CHOICE(name, \"default\", \"one|two\", \"help\")", LF_PARAMETER_CHOICE, false},
    {"PICTURE", "PICTURE(name, \"default.png\", \"help\")", LF_PARAMETER_PICTURE, false},
    {"CUBE", "CUBE(name, \"default.cube\", \"help\")", LF_PARAMETER_CUBE, false},
};

typedef struct {
    lf_filter_store *store;
    lf_filter *filter;
    char *text;
    lf_token token; // the next one to be read
    lf_error *error;
} reader;

lf_token lf_filter_head(const lf_filter *filter)
{
    lf_token token = lf_token_at(filter->source);
    while (token.kind && !lf_token_is(token, LF_HEAD_MARK))
        token = lf_token_at(token.end);
    return token;
}

bool lf_is_filter_path(const char *name)
{
    const char *dot = strrchr(name, '.');
    return strchr(name, '/') || (dot && av_strcasecmp(dot, ".cl") == 0);
}

#define fail_at(self, where, ...)                                                            \
    lf_fail_at((self)->error, (self)->filter->name, lf_line_at((self)->text, (where).begin), \
               __VA_ARGS__)

static lf_token take(reader *self)
{
    const lf_token token = self->token;
    self->token = lf_token_at(token.end);
    return token;
}

static bool fail_expecting(const reader *self, const char *expected)
{
    return fail_at(self, self->token, "expected %s, not '%.*s'", expected,
                   FFMIN(lf_token_length(self->token), 40), self->token.begin);
}

static bool skip_sign(reader *self, const char *sign)
{
    const bool found = lf_token_is_sign(self->token, sign);
    if (found)
        take(self);
    return found;
}

static bool expect_sign(reader *self, const char *sign, const char *form)
{
    return skip_sign(self, sign) || fail_expecting(self, form);
}

// Reads a word, a number with its sign, or the contents of one or more adjacent strings.
static bool read_field(reader *self, lf_token_kind kind, const char *form, const char **result)
{
    char text[512] = "";
    if (kind == LF_TOKEN_NUMBER && lf_token_is_sign(self->token, "+-"))
        text[0] = *take(self).begin;
    if (self->token.kind != kind)
        return fail_expecting(self, form);
    do {
        const lf_token token = take(self);
        const int quotes = kind == LF_TOKEN_STRING;
        const int suffix = kind == LF_TOKEN_NUMBER && av_tolower(token.end[-1]) == 'f' &&
                           av_tolower(token.begin[1]) != 'x';
        av_strlcatf(text, sizeof text, "%.*s",
                    FFMAX(lf_token_length(token) - 2 * quotes - suffix, 0), token.begin + quotes);
    } while (kind == LF_TOKEN_STRING && self->token.kind == kind);
    *result = lf_filter_store_keep(self->store, text, strlen(text), self->error);
    return *result != NULL;
}

static bool read_literal(reader *self, const char *form, double *bound)
{
    const lf_token where = self->token;
    const char *text = NULL;
    char *end = NULL;
    if (!read_field(self, LF_TOKEN_NUMBER, form, &text))
        return false;
    *bound = lf_strtod(text, &end);
    return (!*end && fabs(*bound) <= LARGEST_VALUE) ||
           fail_at(self, where, "%s is not a number within a billion of zero", text);
}

static bool read_bound(reader *self, const char *form, double *bound)
{
    return expect_sign(self, ",", form) && read_literal(self, form, bound);
}

static bool check_parameter(reader *self, lf_token where, int index)
{
    lf_parameter *parameter = &self->filter->parameters[index];
    if (av_match_name(parameter->name, "on,pad,filter"))
        return fail_at(self, where, "'%s' has a meaning for every filter; choose another name",
                       parameter->name);
    if (lf_filter_find_parameter(self->filter, parameter->name) != index)
        return fail_at(self, where, "there are two parameters called %s", parameter->name);
    for (const char *word = parameter->choices; word;
         word = strchr(word, '|') ? strchr(word, '|') + 1 : NULL)
        if (strcspn(word, "|") == 0 || strcspn(word, "|") >= LF_SETTING_LENGTH)
            return fail_at(self, where, "a choice is a word of 1 to %d bytes",
                           LF_SETTING_LENGTH - 1);
    // A default file lies beside the filter's own.
    char folder[2 * PATH_MAX];
    av_strlcpy(folder, self->filter->name, sizeof folder);
    const char *usual = self->store->folder;
    self->store->folder = av_dirname(folder);
    lf_step trial = {.filter = self->filter};
    lf_error refusal;
    const bool ok = lf_step_read(&trial, index, parameter->initial, self->store, &refusal);
    self->store->folder = usual;
    parameter->initial_asset = trial.assets[index];
    return ok || fail_at(self, where, "the default of%s",
                         refusal.message +
                             FFMIN(strlen(self->filter->name) + 1, sizeof refusal.message - 1));
}

// The default, and the range or the choices.
static bool read_values(reader *self, lf_parameter *parameter, const char *form)
{
    if (parameter->has_auto) {
        parameter->initial = "auto";
        return read_bound(self, form, &parameter->max);
    }
    const bool is_numeric = lf_parameter_is_numeric(parameter);
    return expect_sign(self, ",", form) &&
           read_field(self, is_numeric ? LF_TOKEN_NUMBER : LF_TOKEN_STRING, form,
                      &parameter->initial) &&
           (!is_numeric ||
            (read_bound(self, form, &parameter->min) && read_bound(self, form, &parameter->max))) &&
           (parameter->type != LF_PARAMETER_CHOICE ||
            (expect_sign(self, ",", form) &&
             read_field(self, LF_TOKEN_STRING, form, &parameter->choices)));
}

static bool read_parameter(reader *self, const parameter_kind *kind)
{
    const lf_token where = take(self);
    const int index = lf_filter_parameter_count(self->filter);
    if (index == LF_MAX_PARAMETERS)
        return fail_at(self, where, "a filter has at most %d parameters", LF_MAX_PARAMETERS);
    lf_parameter *parameter = &self->filter->parameters[index];
    const char *form = kind->form;
    *parameter = (lf_parameter){.help = "", .type = kind->type, .has_auto = kind->has_auto};
    return expect_sign(self, "(", form) &&
           read_field(self, LF_TOKEN_WORD, form, &parameter->name) &&
           read_values(self, parameter, form) &&
           (!skip_sign(self, ",") || read_field(self, LF_TOKEN_STRING, form, &parameter->help)) &&
           expect_sign(self, ")", form) && check_parameter(self, where, index);
}

static bool is_count(double value, int most)
{
    return value >= 1 && value <= most && value == floor(value);
}

static bool read_passes(reader *self)
{
    static const char form[] = "PASSES(count)";
    const lf_token where = take(self);
    double count = 0;
    if (!expect_sign(self, "(", form) || !read_literal(self, form, &count) ||
        !expect_sign(self, ")", form))
        return false;
    if (!is_count(count, LF_MAX_STAGES) || lf_filter_stages(self->filter) > 1)
        return fail_at(self, where, "a filter has one PASSES, of 1 to %d", LF_MAX_STAGES);
    self->filter->traits |= LF_STAGES((unsigned)count);
    return true;
}

static bool read_group(reader *self)
{
    static const char form[] = "WHOLE_KERNEL(group width, group height)";
    const lf_token where = take(self);
    double width = 0, height = 0;
    if (!expect_sign(self, "(", form) || !read_literal(self, form, &width) ||
        !read_bound(self, form, &height) || !expect_sign(self, ")", form))
        return false;
    if (!is_count(width, LARGEST_GROUP) || !is_count(height, LARGEST_GROUP / (int)width))
        return fail_at(self, where, "a work group has 1 to %d items", LARGEST_GROUP);
    self->filter->traits |= LF_WHOLE_KERNEL;
    self->filter->group = (lf_size){(int)width, (int)height};
    return true;
}

// A parameter or a trait.
static bool read_declaration(reader *self)
{
    for (int i = 0; i < LF_COUNT(parameter_kinds); i++)
        if (lf_token_is(self->token, parameter_kinds[i].word))
            return read_parameter(self, &parameter_kinds[i]);
    if (lf_token_is(self->token, "PASSES"))
        return read_passes(self);
    if (lf_token_is(self->token, "WHOLE_KERNEL"))
        return read_group(self);
    for (int i = 0; i < LF_COUNT(declared_traits); i++) {
        if (lf_token_is(self->token, declared_traits[i].word)) {
            self->filter->traits |= declared_traits[i].trait;
            take(self);
            return true;
        }
    }
    return fail_expecting(self, "NUMBER(...), REAL(...), COLOR(...), CHOICE(...), PICTURE(...), "
                                "CUBE(...) or a trait such as PER_PIXEL");
}

// From FILTER to its closing parenthesis, which is left as the next token.
static bool read_head(reader *self)
{
    static const char form[] = "FILTER(name, \"help\", ...)";
    const char *name = NULL;
    take(self);
    bool ok = expect_sign(self, "(", form) && read_field(self, LF_TOKEN_WORD, form, &name) &&
              expect_sign(self, ",", form) &&
              read_field(self, LF_TOKEN_STRING, form, &self->filter->help);
    while (ok && !lf_token_is_sign(self->token, ")"))
        ok = skip_sign(self, ",|") || read_declaration(self);
    return ok && (!(self->filter->traits & LF_WHOLE_KERNEL) ||
                  lf_token_is_sign(lf_token_at(self->token.end), "{") ||
                  fail_at(self, self->token, "expected the kernel's '{' after FILTER(...)"));
}

// Words in macros count too.
static void note_implied_traits(reader *self, lf_token token)
{
    const bool is_directive = token.kind == LF_TOKEN_DIRECTIVE;
    for (lf_token word = is_directive ? lf_token_at(token.begin + 1) : token;
         word.kind && word.begin < token.end;
         word = lf_token_at(word.kind == LF_TOKEN_DIRECTIVE ? word.begin + 1 : word.end))
        for (int i = 0; i < LF_COUNT(implied_traits); i++)
            if (lf_token_is(word, implied_traits[i].word))
                self->filter->traits |= implied_traits[i].trait;
}

// Finds FILTER and the implied traits. It also matches the braces, since the compiler would notice
// an open one only in the code that follows the file.
static bool scan_file(reader *self, lf_token *head)
{
    lf_token open[MAX_NESTING];
    int depth = 0;
    for (lf_token token = lf_token_at(self->text); token.kind; token = lf_token_at(token.end)) {
        note_implied_traits(self, token);
        if (token.kind == LF_TOKEN_DIRECTIVE &&
            lf_token_is(lf_token_at(token.begin + 1), "include"))
            return fail_at(self, token, "a filter is a single file, and cannot #include another");
        if (lf_token_is(token, "FILTER") && head->kind)
            return fail_at(self, token, "a file holds one FILTER");
        if (lf_token_is(token, "FILTER"))
            *head = token;
        if (lf_token_is_sign(token, "{") && depth == MAX_NESTING)
            return fail_at(self, token, "braces nest at most %d deep", MAX_NESTING);
        if (lf_token_is_sign(token, "{"))
            open[depth++] = token;
        if (lf_token_is_sign(token, "}") && depth-- == 0)
            return fail_at(self, token, "this '}' closes nothing");
    }
    if (depth > 0)
        return fail_at(self, open[depth - 1], "this '{' is never closed");
    return head->kind ||
           fail_at(
               self, lf_token_at(self->text),
               "there is no FILTER(name, \"help\", PER_PIXEL, parameters) { ... } in this file%s",
               strstr(self->text, "mainImage")
                   ? "; hint: for a Shadertoy shader, see writing-filters.md in the docs"
                   : "");
}

static bool check_needs(const reader *self, lf_token head, lf_filter_trait trait, const char *name,
                        int most)
{
    const lf_filter *filter = self->filter;
    const int index = lf_filter_find_parameter(filter, name);
    const lf_parameter *found = index < 0 ? NULL : &filter->parameters[index];
    return !(filter->traits & trait) ||
           (found && found->type == LF_PARAMETER_NUMBER && found->min >= 0 && found->max <= most) ||
           fail_at(self, head, "this kind of filter needs NUMBER(%s, ...) within 0 to %d", name,
                   most);
}

const lf_filter *lf_filter_store_load(lf_filter_store *store, const char *path, lf_error *error)
{
    const char *name = lf_filter_store_path(store, path, error);
    // Each of the compiler's complaints is a line that begins with the name.
    if (name && strchr(name, '\n')) {
        (void)lf_fail(error, "%s: a filter file cannot have a line break in its name", name);
        return NULL;
    }
    reader self = {
        .store = store, .text = name ? lf_read_text(name, 1, error) : NULL, .error = error};
    if (!self.text || !lf_filter_store_own(store, self.text, error) ||
        !(self.filter = lf_filter_store_own(store, malloc(sizeof *self.filter), error)))
        return NULL;
    *self.filter = (lf_filter){.name = name, .source = self.text, .traits = LF_FROM_USER};
    lf_token head = {0};
    if (!scan_file(&self, &head))
        return NULL;
    self.token = head;
    if (!read_head(&self) || !check_needs(&self, head, LF_OUTLINES, "width", LF_MAX_SIDE) ||
        !check_needs(&self, head, LF_READS_WINDOW, "radius", WINDOW_REACH))
        return NULL;
    char *begin = self.text + (head.begin - self.text);
    for (char *c = begin; c < self.token.end; c++)
        *c = *c == '\n' ? '\n' : ' ';
    memcpy(begin, LF_HEAD_MARK, sizeof LF_HEAD_MARK - 1);
    return self.filter;
}
