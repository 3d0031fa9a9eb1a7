// Small systems of linear equations.
#pragma once

#include <stdbool.h>

enum { LF_MOST_UNKNOWNS = 8 };

// The matrix is symmetric, as it is for least squares.
typedef struct {
    int count;
    double matrix[LF_MOST_UNKNOWNS][LF_MOST_UNKNOWNS], right[LF_MOST_UNKNOWNS];
} lf_equations;

// Asks that the unknowns, times these factors, add up to `value`.
void lf_equations_add(lf_equations *equations, const double *factors, double value, double weight);

// Leaves the unknowns in `right`. False if the equations do not decide them.
bool lf_equations_solve(lf_equations *equations);
