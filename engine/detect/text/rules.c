#include "detect/text/rules.h"

#include "core/embed.h"
#include "core/os/folders.h"
#include "core/text.h"
#include "detect/text/checks.h"

#include <errno.h>
#include <glib.h>
#include <unistd.h>

#define PCRE2_CODE_UNIT_WIDTH 32
#include <pcre2.h>

LF_EMBED(built_in_rules, "assets/text.rules");

// The steps that a pattern may take from one starting point, and the memory for them.
enum { MOST_STEPS = 50000, MOST_HEAP_KIB = 16384, PROBE_LENGTH = 48 };

const char *lf_text_kind_name(lf_text_kind kind)
{
    static const char *const names[LF_TEXT_KINDS] = {
        [LF_TEXT_SECRET] = "secrets", [LF_TEXT_EMAIL] = "emails", [LF_TEXT_CARD] = "cards",
        [LF_TEXT_IP] = "ips",         [LF_TEXT_PHONE] = "phones", [LF_TEXT_ANY] = "text"};
    return names[kind];
}

static void drop_last(lf_rules *self)
{
    const lf_rule *rule = &self->list.items[--self->list.count];
    pcre2_code_free(rule->code);
    g_free(rule->origin);
}

void lf_rules_free(lf_rules *rules)
{
    while (rules->list.count > 0)
        drop_last(rules);
    free(rules->list.items);
    pcre2_match_context_free(rules->context);
    pcre2_jit_stack_free(rules->stack);
    pcre2_match_data_free(rules->match);
    *rules = (lf_rules){0};
}

// PCRE2 takes 0 to go on, and 1 to backtrack.
static int call_check(pcre2_callout_block *block, void *user)
{
    const lf_subject *whole = user;
    const size_t first = block->start_match;
    return block->current_position <= first ||
           !lf_check_named(block->callout_string, block->callout_string_length)(
               &(lf_subject){whole->codes + first, whole->confidences + first,
                             .count = (int)(block->current_position - first)});
}

static int is_unknown_check(pcre2_callout_enumerate_block *block, void *user)
{
    (void)user;
    return !lf_check_named(block->callout_string, block->callout_string_length);
}

lf_match_result lf_rules_match(lf_rules *rules, const lf_rule *rule, const lf_subject *subject,
                               int from, lf_range *match)
{
    pcre2_set_callout(rules->context, call_check, (void *)subject);
    const int status = pcre2_match(rule->code, subject->codes, (size_t)subject->count, (size_t)from,
                                   PCRE2_NOTEMPTY | PCRE2_NO_UTF_CHECK |
                                       (subject->is_unfinished ? PCRE2_PARTIAL_HARD : 0),
                                   rules->match, rules->context);
    if (status < 0 && status != PCRE2_ERROR_PARTIAL)
        return status == PCRE2_ERROR_NOMATCH ? LF_UNMATCHED : LF_TOO_SLOW;
    const size_t *offsets = pcre2_get_ovector_pointer(rules->match);
    *match = (lf_range){(int)offsets[0], (int)offsets[1]};
    return match->end > MAX(from, match->first) ? LF_MATCHED : LF_UNMATCHED;
}

// Repeats within repeats take exponential time on a run of characters that ends wrongly.
static bool is_too_slow(lf_rules *self, const lf_rule *rule)
{
    static const char *const runs[] = {"a", "A", "1", " ", "a ", "a1", "a.", "x", "-"};
    uint32_t codes[PROBE_LENGTH + 1] = {[PROBE_LENGTH] = 0x2603};
    const float confidences[PROBE_LENGTH + 1] = {0};
    for (int i = 0; i < LF_COUNT(runs); i++) {
        for (size_t k = 0; k < PROBE_LENGTH; k++)
            codes[k] = (uint32_t)runs[i][k % strlen(runs[i])];
        if (lf_rules_match(self, rule, &(lf_subject){codes, confidences, .count = LF_COUNT(codes)},
                           0, &(lf_range){0}) == LF_TOO_SLOW)
            return true;
    }
    return false;
}

static bool prepare(lf_rules *self, lf_error *error)
{
    self->context = self->context ? self->context : pcre2_match_context_create(NULL);
    self->match = self->match ? self->match : pcre2_match_data_create(1, NULL);
    self->stack =
        self->stack ? self->stack : pcre2_jit_stack_create(1 << 15, MOST_HEAP_KIB << 10, NULL);
    if (!self->context || !self->match)
        return lf_fail_memory(error);
    pcre2_set_match_limit(self->context, MOST_STEPS);
    pcre2_jit_stack_assign(self->context, NULL, self->stack);
    pcre2_set_heap_limit(self->context, MOST_HEAP_KIB);
    return lf_list_reserve(&self->list, 1, error);
}

static pcre2_code *compile(const char *pattern, const char *origin, lf_error *error)
{
    gunichar *codes = g_utf8_to_ucs4(pattern, -1, NULL, NULL, NULL);
    if (!codes) {
        (void)lf_fail_usage(error, "%s is not UTF-8", origin);
        return NULL;
    }
    int status = 0;
    size_t offset = 0;
    pcre2_code *code =
        pcre2_compile(codes, PCRE2_ZERO_TERMINATED, PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE,
                      &status, &offset, NULL);
    g_free(codes);
    if (!code) {
        uint32_t cause[256];
        pcre2_get_error_message(status, cause, LF_COUNT(cause));
        char *text = g_ucs4_to_utf8(cause, -1, NULL, NULL, NULL);
        (void)lf_fail_usage(error, "%s is invalid at character %zu: %s", origin, offset, text);
        g_free(text);
    }
    return code;
}

bool lf_rules_add(lf_rules *rules, lf_text_kind kind, const char *pattern, const char *origin,
                  lf_error *error)
{
    pcre2_code *code = prepare(rules, error) ? compile(pattern, origin, error) : NULL;
    if (!code)
        return false;
    // Where PCRE2 cannot make machine code, it interprets the pattern.
    (void)pcre2_jit_compile(code, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
    lf_rule *rule = &rules->list.items[rules->list.count++];
    *rule = (lf_rule){kind, code, .origin = g_strdup(origin)};
    if (pcre2_callout_enumerate(code, is_unknown_check, NULL) != 0)
        return lf_fail_usage(error, "%s calls an unknown check; there are \"card\" and \"random\"",
                             origin);
    return !is_too_slow(rules, rule) ||
           lf_fail_usage(error,
                         "%s would take too long; avoid a repeat within a repeat, as in (a+)+",
                         origin);
}

static bool parse_line(lf_rules *self, char *line, const char *path, int number, unsigned kinds,
                       lf_error *error)
{
    char *pattern = g_strstrip(line);
    const char *name = strsep(&pattern, " \t");
    if (!name[0] || name[0] == '#')
        return true;
    lf_text_kind kind = 0;
    while (kind < LF_TEXT_WORD && g_ascii_strcasecmp(name, lf_text_kind_name(kind)) != 0)
        kind++;
    if (kind == LF_TEXT_WORD || !pattern)
        return lf_fail_at(error, path, number,
                          "a rule is secrets, emails, cards, ips or phones, and then a pattern");
    char *origin = g_strdup_printf("%s:%d: the pattern", path, number);
    const bool ok = lf_rules_add(self, kind, g_strchug(pattern), origin, error);
    g_free(origin);
    if (ok && !(kinds >> kind & 1))
        drop_last(self);
    return ok;
}

bool lf_rules_parse(lf_rules *rules, const char *text, const char *path, unsigned kinds,
                    lf_error *error)
{
    char **lines = g_strsplit_set(text, strchr(text, '\n') ? "\n" : "\r", -1);
    bool ok = true;
    for (int i = 0; ok && lines[i]; i++)
        ok = parse_line(rules, lines[i], path, i + 1, kinds, error);
    g_strfreev(lines);
    return ok;
}

bool lf_rules_load(lf_rules *rules, unsigned kinds, lf_error *error)
{
    const int first = rules->list.count;
    if (!lf_rules_parse(rules, built_in_rules, "text.rules", kinds, error))
        return false;
    for (int i = first; i < rules->list.count; i++)
        rules->list.items[i].is_built_in = true;
    char path[PATH_MAX];
    if (!lf_user_path(path, LF_FOLDER_CONFIG, "text.rules") ||
        (access(path, F_OK) != 0 && errno == ENOENT))
        return true;
    char *text = lf_read_text(path, 1, error);
    const bool ok = text && lf_rules_parse(rules, text, path, kinds, error);
    free(text);
    return ok;
}
