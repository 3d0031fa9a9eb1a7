#include "detect/text/checks.h"

#include <glib.h>

// A digit with less confidence may be misread.
static const float sure_digit = 0.9f;

// Names in programs are mostly made of words. Of random characters, about a third seem to be.
static const double wordy_share = 0.62;
enum { MOST_INNER_NUMBERS = 3 }; // that such a name has within its words

static bool is_digit(uint32_t code)
{
    return code >= '0' && code <= '9';
}

static bool is_lower(uint32_t code)
{
    return code >= 'a' && code <= 'z';
}

static bool is_upper(uint32_t code)
{
    return code >= 'A' && code <= 'Z';
}

// Changing any one digit can make any number pass Luhn's check. So a misread is forgiven only where
// there is a sign of one, or where the number is written in a card's groups.
static bool is_card(const lf_subject *text)
{
    int sum = 0, count = 0, doubtful = 0, groups = 1;
    for (int i = text->count - 1; i >= 0; i--) {
        const uint32_t code = text->codes[i];
        if (!g_unichar_isalnum(code)) {
            groups++;
            continue;
        }
        const int digit = is_digit(code) ? (int)code - '0' : 0;
        sum += count++ % 2 ? digit * 2 % 10 + digit / 5 : digit;
        doubtful += !is_digit(code) || text->confidences[i] < sure_digit;
    }
    const bool has_issuer = text->codes[0] >= '2' && text->codes[0] <= '6';
    return count >= 13 && count <= 19 &&
           ((sum % 10 == 0 && (has_issuer || groups >= 3)) ||
            (has_issuer &&
             (doubtful > 0 || (count >= 15 && count <= 16 && groups >= 3 && groups <= 4))));
}

static bool is_pronounceable(const uint32_t *letters, int count)
{
    int vowels = 0, run = 0, longest_run = 0;
    for (int i = 0; i < count; i++) {
        const bool is_vowel = strchr("aeiouy", (int)(letters[i] | 0x20)) != NULL;
        vowels += is_vowel;
        run = is_vowel ? 0 : run + 1;
        longest_run = MAX(longest_run, run);
    }
    const char pair[] = {(char)letters[0], (char)letters[count - 1], '\0'};
    return count == 2 ? strstr("As At Be By Do Id If In Is It No Of On Or To Up We as is on to",
                               pair) != NULL
                      : count >= 3 && 6 * vowels >= count && longest_run <= 4;
}

// The length of the word, the number or the mark with which the text begins.
static int piece_length(const uint32_t *codes, int count)
{
    bool (*const is_alike)(uint32_t) = is_digit(codes[0]) ? is_digit
                                       : is_lower(codes[0]) || (count > 1 && is_lower(codes[1]))
                                           ? is_lower
                                           : is_upper;
    int length = 1;
    while (g_unichar_isalnum(codes[0]) && length < count && is_alike(codes[length]))
        length++;
    return length;
}

static bool is_random(const lf_subject *text)
{
    int wordy = 0, all = 0, hexadecimal = 0, digits = 0, inner_numbers = 0;
    for (int i = 0; i < text->count; i++) {
        all += g_unichar_isalnum(text->codes[i]) != 0;
        hexadecimal += g_unichar_isxdigit(text->codes[i]) != 0;
        digits += is_digit(text->codes[i]);
    }
    for (int i = 0, length = 0; i < text->count; i += length) {
        const uint32_t *piece = &text->codes[i];
        length = piece_length(piece, text->count - i);
        const bool stands_apart = (i == 0 || !g_unichar_isalnum(piece[-1])) &&
                                  (i + length == text->count || !g_unichar_isalnum(piece[length]));
        if (g_unichar_isalnum(*piece) && ((stands_apart && (length <= 5 || is_digit(*piece))) ||
                                          (!is_digit(*piece) && is_pronounceable(piece, length))))
            wordy += length;
        inner_numbers += is_digit(*piece) && !stands_apart;
    }
    return all >= 16 && (wordy < wordy_share * all || inner_numbers > MOST_INNER_NUMBERS ||
                         (all >= 24 && 10 * hexadecimal >= 9 * all && digits > 0 && digits < all));
}

lf_check *lf_check_named(const uint32_t *name, size_t length)
{
    static const struct {
        const char *name;
        lf_check *check;
    } checks[] = {{"card", is_card}, {"random", is_random}};
    for (int i = 0; i < LF_COUNT(checks); i++) {
        bool is_it = length == strlen(checks[i].name);
        for (size_t k = 0; is_it && k < length; k++)
            is_it = name[k] == (uint32_t)checks[i].name[k];
        if (is_it)
            return checks[i].check;
    }
    return NULL;
}
