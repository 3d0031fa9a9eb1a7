#pragma once

// Sorts the values, of which there is at least one.
double lf_median(double *values, int count);
