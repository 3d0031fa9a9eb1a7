// libFuzzer's entry: the input is a command line, one argument to a line, and also a chain, a
// file of boxes, a colour table, an image and a request to the control socket.
#include "cli/box_file.h"
#include "cli/options.h"
#include "filter/cube.h"
#include "media/image_header.h"
#include "studio/control_protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_chain(const char *text)
{
    lf_chain chain = {0}, again = {0};
    lf_error error;
    if (!lf_chain_parse(&chain, text, NULL, &error))
        return;
    AVBPrint described;
    av_bprint_init(&described, 0, AV_BPRINT_SIZE_UNLIMITED);
    lf_chain_describe(&chain, &described);
    if (!lf_chain_parse(&again, described.str, NULL, &error) || again.count != chain.count ||
        memcmp(again.steps, chain.steps, (size_t)chain.count * sizeof(lf_step)) != 0)
        abort();
    av_bprint_finalize(&described, NULL);
}

// What the reader takes must also be safe to report in any frame.
static void check_boxes(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    lf_boxes boxes = {0};
    lf_error error;
    const lf_detection_options wanted = {.boxes = &boxes};
    const lf_detector_setup setup = {.options = &wanted,
                                     .format = &(lf_format){.width = 640, .height = 480}};
    lf_detectors *detectors = box_file_parse(&boxes, "boxes", text, (lf_notifier){0}, &error)
                                  ? lf_detectors_create(&setup, &error)
                                  : NULL;
    lf_detections found = {0};
    for (int i = -1; detectors && i < 10; i++) {
        const lf_detect_request request = {.frame = {NULL, i, (i + 1) / 10.0, 0.1}};
        if (!lf_detectors_run(detectors, &request, &found, &error))
            abort();
        for (int j = 0; j < found.fixed.count; j++)
            if (found.fixed.items[j].bounds.w <= 0 || found.fixed.items[j].id <= 0 ||
                !lf_detectors_label(detectors, found.fixed.items[j].label)[0])
                abort();
    }
    lf_detections_free(&found);
    lf_detectors_release(&detectors);
    lf_boxes_free(&boxes);
    free(text);
}

static void check_cube(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    lf_error error;
    lf_cube *cube = lf_cube_parse("cube", text, &error);
    const lf_format format = {
        .depth = 8, .black = 16, .white = 235, .neutral = 128, .matrix = AVCOL_SPC_BT709};
    lf_prepared prepared = {0};
    if (cube ? !lf_cube_prepare(cube, &format, &prepared, &error)
             : strncmp(error.message, "cube:", 5) != 0)
        abort();
    av_buffer_unref(&prepared.data);
    lf_cube_free(&cube);
    free(text);
}

static void check_request(const uint8_t *data, size_t size)
{
    control_request request;
    lf_error error;
    if (control_parse(&request, (const char *)data, size, &error) &&
        (!request.words[0] || request.words[MOST_ARGUMENTS + 1]))
        abort();
    json_decref(request.document);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    av_log_set_level(AV_LOG_QUIET);
    check_boxes(data, size);
    check_cube(data, size);
    check_request(data, size);
    const lf_image_header header = lf_image_header_of(data, size);
    if (header.orientation < 0 || header.orientation > 8 || header.width < 0 || header.height < 0)
        abort();
    char *text = strndup((const char *)data, size), *arguments[64] = {"lumafuse"}, *rest = text;
    int count = 1;
    while (rest && count + 1 < LF_COUNT(arguments)) {
        arguments[count] = strsep(&rest, "\n");
        check_chain(arguments[count++]);
    }
    options parsed;
    lf_error error = {0};
    if (!options_parse(&parsed, count, arguments, (lf_notifier){0}, &error) && !error.message[0])
        abort();
    options_free(&parsed);
    free(text);
    return 0;
}
