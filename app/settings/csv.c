#include "settings/csv.h"

#include <string.h>

csv_reader csv_begin(char *text)
{
    return (csv_reader){.next = text, .separator = ',', .next_line = 1};
}

void csv_guess_separator(csv_reader *self)
{
    const size_t length = strcspn(self->next, "\r\n");
    int most = 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        int count = 0;
        for (size_t i = 0; i < length; i++)
            count += self->next[i] == *separator;
        if (count > most) {
            most = count;
            self->separator = *separator;
        }
    }
}

static bool is_blank(const csv_reader *self, char c)
{
    return c == ' ' || (c == '\t' && self->separator != '\t');
}

static bool ends_line(const char *c)
{
    return *c == '\n' || (*c == '\r' && c[1] != '\n');
}

// Leaves `next` after the character that ended the cell, and gives that in `ending`.
static char *read_cell(csv_reader *self, char *ending, lf_error *error)
{
    char *in = self->next;
    while (is_blank(self, *in))
        in++;
    char *const cell = in, *out = in;
    // In a comment, a quote need not be closed.
    if (*in == '"' && (!self->is_comment || memchr(in + 1, '"', strcspn(in + 1, "\r\n")))) {
        for (in++; *in != '"' || in[1] == '"'; in++) {
            if (!*in) {
                (void)lf_fail(error, "a quote is not closed");
                return NULL;
            }
            self->next_line += ends_line(in);
            in += *in == '"';
            *out++ = *in;
        }
        in++;
    }
    const char *const quoted_end = out;
    while (*in && *in != self->separator && *in != '\r' && *in != '\n')
        *out++ = *in++;
    while (out > quoted_end && is_blank(self, out[-1]))
        out--;
    *ending = *in;
    self->next = in + (*in != '\0') + (in[0] == '\r' && in[1] == '\n');
    *out = '\0';
    return cell;
}

// A spreadsheet's errors, such as #N/A and #REF!, are bad cells and not comments.
static bool is_comment(const csv_reader *self)
{
    const size_t length = strspn(self->next, "#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!?");
    return *self->next == '#' && (length < 3 || self->next[length] != self->separator);
}

bool csv_read_row(csv_reader *self, lf_error *error)
{
    self->line = self->next_line++;
    self->count = 0;
    self->is_comment = is_comment(self);
    char ending = self->separator;
    for (int index = 0; ending == self->separator; index++) {
        char *cell = read_cell(self, &ending, error);
        if (!cell || (cell[0] && index >= MOST_CELLS && !self->is_comment &&
                      !lf_fail(error, "a line has at most %d cells", MOST_CELLS)))
            return false;
        if (index < MOST_CELLS)
            self->cells[index] = cell;
        self->count = cell[0] && index < MOST_CELLS ? index + 1 : self->count;
    }
    return true;
}
