#include "failure.h"

#include <errno.h>
#include <libavutil/avstring.h>

bool conclude(bool ok, const lf_error *cause, lumafuse_error *error)
{
    if (error)
        av_strlcpy(error->message, ok ? "" : cause->message, sizeof error->message);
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
