#include "failure.h"

#include "core/text.h"

#include <errno.h>

bool conclude(bool ok, const lf_error *cause, lumafuse_error *error)
{
    if (error)
        lf_copy_printable(error->message, sizeof error->message, ok ? "" : cause->message,
                          ok ? LF_ONE_LINE : lf_lines_of(cause));
    if (!ok)
        errno = cause->number ? cause->number
                : cause->kind == LF_ERROR_USAGE || cause->kind == LF_ERROR_USER_FILTER ? EINVAL
                                                                                       : EIO;
    return ok;
}

bool blame_request(lf_error *error)
{
    if (error->kind == LF_ERROR_FAILED)
        error->kind = LF_ERROR_USAGE;
    return false;
}
