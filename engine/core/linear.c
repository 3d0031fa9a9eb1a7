#include "core/linear.h"

void lf_equations_add(lf_equations *equations, const double *factors, double value, double weight)
{
    for (int row = 0; row < equations->count; row++) {
        for (int column = 0; column < equations->count; column++)
            equations->matrix[row][column] += weight * factors[row] * factors[column];
        equations->right[row] += weight * factors[row] * value;
    }
}

bool lf_equations_solve(lf_equations *equations)
{
    const int count = equations->count;
    for (int pivot = 0; pivot < count; pivot++) {
        const double *own = equations->matrix[pivot];
        if (!(own[pivot] > 0))
            return false;
        for (int row = 0; row < count; row++) {
            const double share = row == pivot ? 0 : equations->matrix[row][pivot] / own[pivot];
            for (int column = pivot + 1; column < count; column++)
                equations->matrix[row][column] -= share * own[column];
            equations->right[row] -= share * equations->right[pivot];
        }
    }
    for (int i = 0; i < count; i++)
        equations->right[i] /= equations->matrix[i][i];
    return true;
}
