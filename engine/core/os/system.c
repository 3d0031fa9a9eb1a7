#include "core/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libavutil/avstring.h>
#include <libavutil/time.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, FIRST_RENDER_MINOR = 128, MOST_RENDER_NODES = 64 };

static char processor_name[128] = "CPU";

static void read_processor_name(void)
{
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return;
    char line[256];
    while (fgets(line, sizeof line, info))
        if (sscanf(line, "model name : %127[^\n]", processor_name) == 1)
            break;
    fclose(info);
}

// It is read only once, because that takes longer than a small search does.
const char *lf_processor_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_processor_name);
    return processor_name;
}

void *lf_alloc_huge(size_t size, size_t alignment)
{
    const size_t huge = size / HUGE_PAGE * HUGE_PAGE;
    void *data = NULL;
    if (posix_memalign(&data, huge ? HUGE_PAGE : alignment, size) != 0)
        return NULL;
    if (huge)
        madvise(data, huge, MADV_HUGEPAGE);
    return memset(data, 0, size);
}

void lf_join_or_detach(pthread_t thread, double timeout_ms)
{
    const int64_t limit = av_gettime() + (int64_t)(1000 * timeout_ms);
    if (pthread_timedjoin_np(thread, NULL,
                             &(struct timespec){limit / 1000000, limit % 1000000 * 1000}) != 0)
        pthread_detach(thread);
}

// Some file systems have only one of the two calls that refuse to replace, or neither.
int lf_rename_unless_taken(const char *from, const char *to)
{
    const int status = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (status == 0 || errno != EINVAL)
        return status;
    if (link(from, to) == 0)
        return unlink(from);
    return errno == EEXIST ? -1 : rename(from, to);
}

// The locked byte lies beyond all data, since some network file systems bar reading what is locked.
static int lock_far_byte(int file, int command, short type)
{
    return fcntl(file, command,
                 &(struct flock){.l_type = type, .l_start = INT64_C(1) << 62, .l_len = 1});
}

void lf_mark_in_use(int file)
{
    lock_far_byte(file, F_OFD_SETLKW, F_WRLCK);
}

bool lf_claim_if_unused(int file)
{
    return lock_far_byte(file, F_OFD_SETLK, F_RDLCK) == 0;
}

bool lf_peer_is_same_user(int socket)
{
    struct ucred peer = {0};
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

bool lf_list_render_nodes(lf_render_nodes *nodes, lf_error *error)
{
    glob_t links = {0};
    const bool found = glob("/sys/class/drm/renderD*/device/driver", 0, NULL, &links) == 0;
    bool ok = true;
    for (size_t i = 0; found && ok && i < links.gl_pathc; i++) {
        char driver[PATH_MAX] = "";
        if (readlink(links.gl_pathv[i], driver, sizeof driver - 1) < 0)
            continue;
        const char *name = strstr(links.gl_pathv[i], "/renderD") + 1;
        lf_render_node node;
        snprintf(node.path, sizeof node.path, "/dev/dri/%.*s", (int)strcspn(name, "/"), name);
        av_strlcpy(node.driver, av_basename(driver), sizeof node.driver);
        ok = lf_list_push(nodes, node, error);
    }
    globfree(&links);
    return ok;
}

bool lf_render_node_path(int index, char path[32])
{
    snprintf(path, 32, "/dev/dri/renderD%d", FIRST_RENDER_MINOR + index);
    return index < MOST_RENDER_NODES;
}
