// Runs the face model, YuNet, on sheets of a frame, on the host or with a queue of its own on a
// device. From a device only the boxes come back.
#pragma once

#include "detect/face/sheets.h"
#include "infer/network.h"

// Turning blurs a tiny face, which may then score less than a near miss and still pass a close
// look.
#define LF_FAINTEST_SIGHTING 0.2

// A box that the model gives.
typedef struct {
    lf_face_place place;
    double score;
    int sheet;
    const lf_view *view; // that shows it
} lf_sighting;

typedef LF_LIST(lf_sighting) lf_sightings;

typedef struct lf_yunet lf_yunet;

// The model and the hardware outlive it.
lf_yunet *lf_yunet_create(lf_model *model, lf_hardware *hardware, bool on_device, bool profile,
                          lf_error *error);
void lf_yunet_destroy(lf_yunet **yunet);

typedef struct {
    const AVFrame *frame;
    lf_upload *upload; // for a device
    const lf_sheets *sheets;
} lf_yunet_work;

// A device starts on the work, and the call returns at once. What the work points to must stay as
// it is until lf_yunet_finish, which has to follow, and which reports a failure of this call too.
void lf_yunet_start(lf_yunet *yunet, lf_yunet_work work);

// Replaces the sightings by all that reach LF_FAINTEST_SIGHTING, in an order that does not depend
// on the backend. It adds to the times what a device has measured.
bool lf_yunet_finish(lf_yunet *yunet, lf_sightings *sightings, lf_stage_times *times,
                     lf_error *error);
