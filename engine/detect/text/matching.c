#include "detect/text/matching.h"

#include "core/setting_names.h"
#include "detect/text/passages.h"

#include <glib.h>

// A word that is shorter must stand alone. One that is longer may have an error for each so many
// characters.
enum { SHORTEST_PART_OF_WORD = 6, CHARACTERS_FOR_AN_ERROR = 7 };

// A word that the start or the end of a line cuts off counts from so many characters on. A few may
// follow it that are dots, or halves of characters.
enum { SHORTEST_CUT_WORD = 8, MOST_AFTER_CUT = 3, MOST_BEFORE_CUT = 1 };

// How far from a forgiven character a match is looked for.
enum { EDIT_REACH = 120 };

// What is known of each character of the page.
typedef struct {
    uint8_t kind, unfinished_kind; // plus one, so that 0 is none
    uint8_t is_excepted;
} mark;

// One way of spelling a passage. Each character knows the glyph that it stands for.
typedef struct {
    uint32_t *codes;
    float *confidences;
    int *glyphs;
    int count;
} spelling;

typedef struct {
    lf_text_matcher *matcher;
    const int *carets;
    mark *marks;
    int *first_marks; // of each line
    const lf_passage *passage;
    spelling text;
    uint8_t *plain_matches; // for each glyph, the set of kinds that matched it as it was read
} search;

bool lf_text_matcher_init(lf_text_matcher *matcher, unsigned kinds, const lf_queries *queries,
                          lf_error *error)
{
    *matcher = (lf_text_matcher){kinds, .queries = queries};
    const unsigned kinds_with_rules = (1u << LF_TEXT_WORD) - 1;
    bool ok = !(kinds & kinds_with_rules) || lf_rules_load(&matcher->rules, kinds, error);
    for (int i = 0; ok && i < queries->patterns.count; i++) {
        char *origin = g_strdup_printf("%s '%.200s'", lf_spell_setting("regex").text,
                                       queries->patterns.items[i]);
        ok =
            lf_rules_add(&matcher->rules, LF_TEXT_REGEX, queries->patterns.items[i], origin, error);
        g_free(origin);
    }
    return ok;
}

void lf_text_matcher_free(lf_text_matcher *matcher)
{
    lf_rules_free(&matcher->rules);
}

void lf_text_choice_free(lf_text_choice *choice)
{
    free(choice->matches.items);
    free(choice->unfinished.items);
    free(choice->exceptions.items);
    *choice = (lf_text_choice){0};
}

// Null for what joins two lines.
static mark *mark_of(const search *self, int glyph)
{
    const lf_glyph *own = &self->passage->items[glyph];
    return own->line < 0 ? NULL : &self->marks[self->first_marks[own->line] + own->index];
}

static lf_range glyphs_of(const search *self, lf_range range)
{
    return (lf_range){self->text.glyphs[range.first], self->text.glyphs[range.end - 1] + 1};
}

// An exception counts only for a match that lies wholly within it.
static void mark_glyphs(const search *self, lf_range glyphs, lf_text_kind kind, bool is_unfinished)
{
    bool is_excepted = true;
    for (int i = glyphs.first; i < glyphs.end; i++)
        is_excepted &= !mark_of(self, i) || mark_of(self, i)->is_excepted;
    for (int i = glyphs.first; !is_excepted && i < glyphs.end; i++) {
        mark *own = mark_of(self, i);
        uint8_t *field = !own ? NULL : is_unfinished ? &own->unfinished_kind : &own->kind;
        if (field && (!*field || kind + 1 < *field))
            *field = (uint8_t)(kind + 1);
    }
}

// The ways of spelling a passage.
enum {
    AS_READ = 0,
    WITH_DIGITS = 1, // in a number, letters that look like digits become those
    UNWRAPPED = 2,   // with a space where a row may have wrapped
    GLUED = 4,       // without what may stand within a word
    LAST_FOR_RULES = GLUED | WITH_DIGITS,
    FOLDED = 8, // see lf_fold; it has no spaces
};

static bool is_space(uint32_t code)
{
    return code == ' ' || code == '\t' || code == '\n';
}

// The digit that it looks like, or 0.
static uint32_t digit_like(uint32_t code)
{
    static const char letters[] = "OoDQIli|!ZSB", digits[] = "000011111258";
    const char *place = code && code < 128 ? strchr(letters, (int)code) : NULL;
    return place ? (uint32_t)digits[place - letters] : code == 0xd8 || code == 0xf8 ? '0' : 0;
}

static lf_range word_around(const spelling *text, int index)
{
    lf_range word = {index, index};
    while (word.first > 0 && !is_space(text->codes[word.first - 1]))
        word.first--;
    while (word.end < text->count && !is_space(text->codes[word.end]))
        word.end++;
    return word;
}

static bool is_digit_at(const spelling *text, int index)
{
    return index >= 0 && index < text->count && g_unichar_isdigit(text->codes[index]);
}

// A run of look-alikes is taken for digits if it has a digit on one side, perhaps beyond a mark,
// and no letter on the other.
static bool spell_digits(spelling *text)
{
    bool has_changed = false;
    for (int first = 0, end = 0; first < text->count; first = end + 1) {
        for (end = first; end < text->count && digit_like(text->codes[end]);)
            end++;
        const bool follows_letter = first > 0 && g_unichar_isalpha(text->codes[first - 1]),
                   precedes_letter = end < text->count && g_unichar_isalpha(text->codes[end]),
                   is_in_number =
                       is_digit_at(text, first - 1) || is_digit_at(text, end) ||
                       (is_digit_at(text, first - 2) && !is_space(text->codes[first - 1])) ||
                       (is_digit_at(text, end + 1) && !is_space(text->codes[end]));
        for (int i = first; is_in_number && !follows_letter && !precedes_letter && i < end; i++) {
            text->codes[i] = digit_like(text->codes[i]);
            text->confidences[i] = 0;
            has_changed = true;
        }
    }
    return has_changed;
}

// Returns whether each part of the manner has made a difference.
static bool spell(search *self, unsigned how)
{
    spelling *text = &self->text;
    text->count = 0;
    bool has_wraps = false;
    for (int i = 0; i < self->passage->count; i++) {
        const lf_glyph *glyph = &self->passage->items[i];
        const bool is_wrap = glyph->may_wrap && how & (UNWRAPPED | GLUED);
        const uint32_t code = how & FOLDED ? lf_fold(glyph->code) : is_wrap ? ' ' : glyph->code;
        has_wraps |= is_wrap;
        if (!code || (how & GLUED && glyph->may_vanish))
            continue;
        text->codes[text->count] = code;
        text->confidences[text->count] = glyph->confidence;
        text->glyphs[text->count++] = i;
    }
    return (!(how & UNWRAPPED) || has_wraps) &&
           (!(how & GLUED) || text->count < self->passage->count) &&
           (!(how & WITH_DIGITS) || spell_digits(text));
}

static bool is_plain_word(const search *self, int first, int end)
{
    const lf_glyph *glyphs = self->passage->items;
    int letters = 0;
    while (first + letters < end && (letters ? g_unichar_islower(glyphs[first + letters].code)
                                             : g_unichar_isalpha(glyphs[first].code)))
        letters++;
    return letters >= 3 && end - first - letters <= 1;
}

// What matches up to the end of a row is not taken to go on into a plain word or a name's value.
static lf_range without_next_row(const search *self, lf_range glyphs)
{
    for (int i = glyphs.end - 2; i > glyphs.first; i--) {
        if (!self->passage->items[i].may_vanish)
            continue;
        int word_end = i + 1;
        while (word_end < glyphs.end && self->passage->items[word_end].code != '=')
            word_end++;
        const bool is_assignment = word_end + 2 < glyphs.end;
        if (self->plain_matches[i - 1] && (is_assignment || is_plain_word(self, i + 1, glyphs.end)))
            glyphs.end = i;
        break;
    }
    return glyphs;
}

static bool find_next(search *self, int rule, const lf_subject *subject, lf_range *match)
{
    lf_rules *rules = &self->matcher->rules;
    const lf_match_result result =
        lf_rules_match(rules, &rules->list.items[rule], subject, match->end, match);
    if (result == LF_TOO_SLOW)
        self->matcher->too_slow = rules->list.items[rule].origin;
    return result == LF_MATCHED;
}

static lf_subject subject_of(const spelling *text, int count, bool is_unfinished)
{
    return (lf_subject){text->codes, text->confidences, count, is_unfinished};
}

static uint8_t kind_bit(const search *self, int rule)
{
    return (uint8_t)(1 << self->matcher->rules.list.items[rule].kind);
}

static void apply_rule(search *self, int rule, unsigned how)
{
    const lf_subject subject = subject_of(&self->text, self->text.count, false);
    for (lf_range match = {0}; find_next(self, rule, &subject, &match);) {
        lf_range glyphs = glyphs_of(self, match);
        for (int i = glyphs.first; how == AS_READ && i < glyphs.end; i++)
            self->plain_matches[i] |= kind_bit(self, rule);
        glyphs = how & GLUED ? without_next_row(self, glyphs) : glyphs;
        mark_glyphs(self, glyphs, self->matcher->rules.list.items[rule].kind, false);
    }
}

// `code` takes the place of the character at the index; 0 leaves that out.
static void try_edit(search *self, int rule, int index, uint32_t code)
{
    enum { LENGTH = 2 * EDIT_REACH + 1 };
    uint32_t codes[LENGTH];
    float confidences[LENGTH];
    int glyphs[LENGTH], count = 0, place = 0;
    const spelling *text = &self->text;
    for (int i = MAX(index - EDIT_REACH, 0); i < MIN(index + EDIT_REACH, text->count); i++) {
        place = i == index ? count : place;
        codes[count] = i == index ? code : text->codes[i];
        confidences[count] = text->confidences[i];
        glyphs[count] = text->glyphs[i];
        count += codes[count] != 0;
    }
    const lf_subject subject = {codes, confidences, .count = count};
    for (lf_range match = {0};
         find_next(self, rule, &subject, &match) && match.first < place + !!code;) {
        const lf_range found = {glyphs[match.first], glyphs[match.end - 1] + 1};
        bool is_new = match.end > place;
        for (int i = found.first; is_new && !code && i < found.end; i++)
            is_new = !(self->plain_matches[i] & kind_bit(self, rule));
        if (is_new)
            mark_glyphs(self, found, self->matcher->rules.list.items[rule].kind, false);
    }
}

// The built-in rules allow for misreads themselves. Any other is tried again without each single
// space, and with each single look-alike in a word that has a digit.
static void apply_with_edits(search *self, int rule)
{
    const spelling *text = &self->text;
    for (int i = 0; i < text->count && !self->matcher->too_slow; i++) {
        const uint32_t code = text->codes[i];
        const char *others = code == '0'   ? "Oo"
                             : code == '1' ? "Il"
                             : code == 'l' ? "I"
                             : code == 'I' ? "l"
                                           : "";
        if (code == ' ')
            try_edit(self, rule, i, 0);
        if (!*others && !digit_like(code))
            continue;
        const lf_range word = word_around(text, i);
        bool has_digit = false;
        for (int k = word.first; k < word.end; k++)
            has_digit |= is_digit_at(text, k);
        if (has_digit && digit_like(code))
            try_edit(self, rule, i, digit_like(code));
        for (; (has_digit || code == 'l' || code == 'I') && *others; others++)
            try_edit(self, rule, i, (uint32_t)*others);
    }
}

static void apply_rules(search *self)
{
    const lf_rules *rules = &self->matcher->rules;
    for (unsigned how = AS_READ; how <= LAST_FOR_RULES; how++) {
        const bool differs = spell(self, how);
        for (int rule = 0; differs && rule < rules->list.count; rule++) {
            apply_rule(self, rule, how);
            if (!rules->list.items[rule].is_built_in && !(how & WITH_DIGITS))
                apply_with_edits(self, rule);
        }
    }
}

typedef struct {
    uint16_t codes[LF_LONGEST_QUERY];
    int count;
} folded_text;

static folded_text fold_text(const char *text)
{
    folded_text result = {0};
    char *normal = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    for (const char *rest = normal; rest && *rest && result.count < LF_LONGEST_QUERY;
         rest = g_utf8_next_char(rest))
        result.count += (result.codes[result.count] = lf_fold(g_utf8_get_char(rest))) != 0;
    g_free(normal);
    return result;
}

// Whether a word may begin at that glyph. A lost space still leaves a change of case.
static bool is_boundary(const search *self, int glyph)
{
    if (glyph == 0 || glyph == self->passage->count)
        return true;
    const uint32_t a = self->passage->items[glyph - 1].code, b = self->passage->items[glyph].code;
    return !g_unichar_isalnum(a) || !g_unichar_isalnum(b) || g_unichar_iswide(a) ||
           g_unichar_iswide(b) || (g_unichar_islower(a) && g_unichar_isupper(b));
}

static bool stands_alone(const search *self, lf_range glyphs)
{
    return is_boundary(self, glyphs.first) && is_boundary(self, glyphs.end);
}

// Sellers' algorithm: the edit distance of the word to the best stretch that ends at each place.
static void find_word(search *self, const folded_text *word)
{
    const int allowed = word->count / CHARACTERS_FOR_AN_ERROR;
    struct cell {
        int errors, first;
    } column[LF_LONGEST_QUERY + 1];
    for (int k = 0; k <= word->count; k++)
        column[k] = (struct cell){k, 0};
    int last_errors = INT_MAX;
    lf_range last = {0};
    for (int i = 0; i <= self->text.count; i++) {
        struct cell diagonal = column[0];
        column[0].first = i + 1;
        for (int k = 1; i < self->text.count && k <= word->count; k++) {
            struct cell best = diagonal;
            best.errors += word->codes[k - 1] != self->text.codes[i];
            diagonal = column[k];
            const struct cell skip =
                column[k].errors < column[k - 1].errors ? column[k] : column[k - 1];
            column[k] =
                skip.errors + 1 < best.errors ? (struct cell){skip.errors + 1, skip.first} : best;
        }
        // Only a stretch that is no worse than the next counts, or each match would grow by its
        // errors.
        const struct cell end = column[word->count];
        if (last.end > last.first && (i == self->text.count || end.errors >= last_errors) &&
            (word->count >= SHORTEST_PART_OF_WORD || stands_alone(self, glyphs_of(self, last))))
            mark_glyphs(self, glyphs_of(self, last), LF_TEXT_WORD, false);
        last =
            end.errors <= MIN(allowed, last_errors) ? (lf_range){end.first, i + 1} : (lf_range){0};
        last_errors = end.errors;
    }
}

// Whether the word's first `length` characters stand at that place of the folded text.
static bool stands_at(const search *self, const folded_text *word, int first, int length)
{
    for (int i = 0; i < length; i++)
        if (first + i >= self->text.count || self->text.codes[first + i] != word->codes[i])
            return false;
    return length > 0;
}

static int line_at(const search *self, int index)
{
    return index < 0 || index >= self->text.count
               ? -1
               : self->passage->items[self->text.glyphs[index]].line;
}

// For the word's start if `step` is 1, or for its end if that is -1, at that place of the folded
// text.
static void find_cut_word_at(search *self, const folded_text *word, int place, int step)
{
    const int line = line_at(self, place);
    int same = 0, length = 0;
    while (same < word->count && line_at(self, place + step * same) == line &&
           self->text.codes[place + step * same] ==
               word->codes[step > 0 ? same : word->count - 1 - same])
        same++;
    if (same < SHORTEST_CUT_WORD || same == word->count)
        return;
    while (line_at(self, place + step * length) == line)
        length++;
    const int first = step > 0 ? place : place + 1 - length;
    if (length - same <= (step > 0 ? MOST_AFTER_CUT : MOST_BEFORE_CUT))
        mark_glyphs(self, glyphs_of(self, (lf_range){first, first + length}), LF_TEXT_WORD, false);
}

static void find_cut_word(search *self, const folded_text *word)
{
    for (int place = 0; place < self->text.count; place++)
        for (int step = -1; line_at(self, place) >= 0 && step <= 1; step += 2)
            find_cut_word_at(self, word, place, step);
}

static void find_exception(search *self, const folded_text *word)
{
    for (int first = 0; first < self->text.count; first++) {
        if (!stands_at(self, word, first, word->count))
            continue;
        const lf_range glyphs = glyphs_of(self, (lf_range){first, first + word->count});
        for (int i = glyphs.first; stands_alone(self, glyphs) && i < glyphs.end; i++)
            if (mark_of(self, i))
                mark_of(self, i)->is_excepted = true;
    }
}

// How many of the text's characters come before that glyph.
static int count_before(const spelling *text, int glyph)
{
    int count = text->count;
    while (count > 0 && text->glyphs[count - 1] >= glyph)
        count--;
    return count;
}

// For a text that is typed up to that glyph.
static void find_unfinished(search *self, int end)
{
    const lf_text_matcher *matcher = self->matcher;
    for (unsigned how = AS_READ; how <= LAST_FOR_RULES; how++) {
        const bool differs = spell(self, how);
        const lf_subject subject = subject_of(&self->text, count_before(&self->text, end), true);
        for (int rule = 0; differs && rule < matcher->rules.list.count; rule++)
            for (lf_range match = {0}; find_next(self, rule, &subject, &match);)
                if (match.end == subject.count)
                    mark_glyphs(self, glyphs_of(self, match), matcher->rules.list.items[rule].kind,
                                true);
    }
    spell(self, FOLDED);
    const int count = count_before(&self->text, end);
    for (int i = 0; i < matcher->queries->words.count; i++) {
        const folded_text word = fold_text(matcher->queries->words.items[i]);
        for (int first = MAX(count - word.count, 0); first < count; first++)
            if (stands_at(self, &word, first, count - first) &&
                is_boundary(self, self->text.glyphs[first]))
                mark_glyphs(self, glyphs_of(self, (lf_range){first, count}), LF_TEXT_WORD, true);
    }
}

// The last character may be the caret itself, so the text is also tried without it.
static void find_typed(search *self)
{
    for (int i = 0; self->carets && i < self->passage->count; i++) {
        const lf_glyph *glyph = &self->passage->items[i];
        if (glyph->line < 0 || self->carets[glyph->line] != glyph->index + 1)
            continue;
        find_unfinished(self, i + 1);
        if (i > 0 && (!g_unichar_isalnum(glyph->code) || lf_fold(glyph->code) == '1'))
            find_unfinished(self, i - (i > 1 && glyph[-1].code == ' ' && glyph->code == '|'));
    }
}

static void match_passage(search *self)
{
    const lf_queries *queries = self->matcher->queries;
    spell(self, FOLDED);
    for (int i = 0; i < queries->exceptions.count; i++) {
        const folded_text word = fold_text(queries->exceptions.items[i]);
        find_exception(self, &word);
    }
    for (int i = 0; i < queries->words.count; i++) {
        const folded_text word = fold_text(queries->words.items[i]);
        find_word(self, &word);
        find_cut_word(self, &word);
    }
    apply_rules(self);
    find_typed(self);
}

static bool visit(void *user, const lf_passage *passage, lf_error *error)
{
    search *self = user;
    const size_t count = (size_t)passage->count;
    self->passage = passage;
    self->text =
        (spelling){lf_alloc(count, sizeof(uint32_t), error), lf_alloc(count, sizeof(float), error),
                   .glyphs = lf_alloc(count, sizeof(int), error)};
    self->plain_matches = lf_alloc(count, 1, error);
    const bool ok =
        self->text.codes && self->text.confidences && self->text.glyphs && self->plain_matches;
    if (ok)
        match_passage(self);
    free(self->text.codes);
    free(self->text.confidences);
    free(self->text.glyphs);
    free(self->plain_matches);
    return ok;
}

// Lists the runs of one value, other than 0, in the member of the marks at that offset.
static bool list_runs(const search *self, const lf_page *page, int line, size_t offset,
                      lf_text_matches *runs, lf_error *error)
{
    const lf_reading *reading = page->lines.items[line].reading;
    const uint8_t *values = (const uint8_t *)&self->marks[self->first_marks[line]] + offset;
    for (int first = 0, end = 0; first < reading->count; first = end) {
        const uint8_t value = values[(size_t)first * sizeof(mark)];
        while (end < reading->count && values[(size_t)end * sizeof(mark)] == value)
            end++;
        const lf_text_span span = {line, first + (reading->characters[first].code == ' '),
                                   end - (reading->characters[end - 1].code == ' ')};
        if (value && span.end > span.first &&
            !lf_list_push(runs, ((lf_text_match){span, value - 1u}), error))
            return false;
    }
    return true;
}

static bool list_line(const search *self, const lf_page *page, int line, lf_text_choice *choice,
                      lf_error *error)
{
    const lf_reading *reading = page->lines.items[line].reading;
    const bool wants_all = self->matcher->kinds >> LF_TEXT_ANY & 1;
    // What the model cannot read may be in a script that it does not know.
    if (!reading || reading->count == 0)
        return !wants_all ||
               lf_list_push(&choice->matches, ((lf_text_match){{line, 0, 0}, LF_TEXT_ANY}), error);
    mark *marks = &self->marks[self->first_marks[line]];
    for (int i = 0; wants_all && i < reading->count; i++)
        marks[i].kind = marks[i].kind || marks[i].is_excepted ? marks[i].kind : LF_TEXT_ANY + 1;
    return list_runs(self, page, line, offsetof(mark, kind), &choice->matches, error) &&
           list_runs(self, page, line, offsetof(mark, unfinished_kind), &choice->unfinished,
                     error) &&
           list_runs(self, page, line, offsetof(mark, is_excepted), &choice->exceptions, error);
}

bool lf_match_page(lf_text_matcher *matcher, const lf_page *page, const int *carets,
                   lf_text_choice *choice, lf_error *error)
{
    const int count = page->lines.count;
    search self = {matcher, carets, .first_marks = lf_alloc((size_t)count + 1, sizeof(int), error)};
    for (int i = 0; self.first_marks && i < count; i++) {
        const lf_reading *reading = page->lines.items[i].reading;
        self.first_marks[i + 1] = self.first_marks[i] + (reading ? reading->count : 0);
    }
    matcher->too_slow = NULL;
    bool ok = self.first_marks &&
              (self.marks = lf_alloc((size_t)self.first_marks[count] + 1, sizeof(mark), error)) &&
              lf_visit_passages(page, visit, &self, error);
    for (int i = 0; ok && i < count; i++)
        ok = list_line(&self, page, i, choice, error);
    free(self.marks);
    free(self.first_marks);
    return ok;
}
