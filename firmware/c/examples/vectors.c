// Answers the cases of `ot vectors --format c --precision f32`, for `ot conform --answers` to judge.
// To test your own solver, call it where this calls ours.

#include <stdio.h>

#include "ot.h"
#include "ot_vectors.h"

enum { MOST = OT_VECTOR_MAX_SIZE };

static OT_WORKSPACE(simplex, OT_SIMPLEX_SIZE_F32(MOST, MOST));
static OT_WORKSPACE(sinkhorn, OT_SINKHORN_SIZE_F32(MOST, MOST));

static void put(char letter) { putchar(letter); }

static void begin(const ot_vector *vector, ot_status status, float value, float lower, float upper) {
    ot_vector_begin(put, vector, ot_status_name(status));
    ot_vector_scalar(put, "value", value);
    ot_vector_scalar(put, "lower", lower);
    ot_vector_scalar(put, "upper", upper);
}

static ot_error exact(const ot_vector *vector, const ot_problem_f32 *problem) {
    ot_report_f32 report;
    ot_entry_f32 plan[2 * MOST];
    size_t count;
    ot_error error = ot_simplex_solve_f32(simplex, sizeof simplex, problem, &report);
    if (error == OT_OK) {
        error = ot_simplex_plan_f32(simplex, sizeof simplex, plan, 2 * MOST, &count);
    }
    if (error == OT_OK) {
        begin(vector, report.status, report.value, report.lower, report.upper);
        for (size_t place = 0; place < count; place++) {
            ot_vector_entry(put, place, count, plan[place].row, plan[place].column, plan[place].mass);
        }
    }
    return error;
}

static ot_error entropic(const ot_vector *vector, const ot_problem_f32 *problem) {
    const ot_sinkhorn_options_f32 options = {
        .epsilon = vector->epsilon, .tolerance = vector->tolerance, .max_iterations = vector->max_iterations};
    ot_sinkhorn_report_f32 report;
    const ot_error error = ot_sinkhorn_solve_f32(sinkhorn, sizeof sinkhorn, problem, &options, &report);
    if (error == OT_OK) {
        begin(vector, report.status, report.value, report.lower, report.upper);
    }
    return error;
}

int main(void) {
    ot_vector_start(put);
    for (const ot_vector *vector = ot_vectors; vector < ot_vectors + OT_VECTOR_COUNT; vector++) {
        const ot_problem_f32 problem = {
            .n = vector->n,
            .m = vector->m,
            .a = vector->a,
            .b = vector->b,
            .cost = {.matrix = vector->cost, .matrix_length = vector->n * vector->m},
        };
        if (vector->method != OT_VECTOR_EXACT && vector->method != OT_VECTOR_SINKHORN) {
            ot_vector_begin(put, vector, "unsupported");
        } else if ((vector->method == OT_VECTOR_EXACT ? exact : entropic)(vector, &problem) != OT_OK) {
            ot_vector_begin(put, vector, "rejected");
        }
        ot_vector_end(put);
    }
    return 0;
}
