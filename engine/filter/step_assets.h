// A step's assets in the form that its values and the frames call for.
#pragma once

#include "filter/asset.h"
#include "filter/chain.h"

// Of a placed filter.
lf_placement lf_step_placement(const lf_step *step);

// The parameter at `index`, for the frame at that time in seconds. The caller releases its data.
bool lf_step_prepare_asset(const lf_step *step, int index, const lf_format *format, double time,
                           lf_prepared *result, lf_error *error);

// Prepares them all, so that no frame has to wait for that. It warns of what will not show.
bool lf_chain_prepare_assets(const lf_chain *chain, const lf_format *format, lf_notifier notifier,
                             lf_error *error);
