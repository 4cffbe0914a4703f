#include "rules/rule.h"

extern const Rule butterfly, odd_direct, split_radix, prime_factor, cooley_tukey_dit, cooley_tukey_dif, rader,
    rader_padded, bluestein, cooley_tukey_centred, real_cooley_tukey, real_columns, real_by_complex,
    real_by_half_length, quarter_wave, lapped, pair_rows, vec_cooley_tukey, vec_inner_transform, vec_lanes,
    vec_narrower, row_column, make_kernel;

extern const Rule walsh_stages, walsh_natural, walsh_sequency, chain_fusion, power_sweep, convolution_direct,
    convolution_spectra, convolution_overlap_save, convolution_overlap_add, bank_direct, bank_karatsuba, bank_lifting,
    fir_history, fir_polyphase, fir_partitioned, one_blas_call, strassen;

/* Of two results that cost the same, the earlier rule's wins. */
const Rule *const general_rules[] = {
    &make_kernel,
    &butterfly,
    &split_radix,
    &prime_factor,
    &cooley_tukey_centred,
    &cooley_tukey_dit,
    &cooley_tukey_dif,
    &odd_direct,

    &vec_cooley_tukey,
    &vec_inner_transform,
    &rader,
    &rader_padded,
    &bluestein,
    &real_cooley_tukey,
    &real_columns,
    &real_by_complex,
    &real_by_half_length,
    &quarter_wave,
    &lapped,
    &vec_lanes,
    &pair_rows,
    &vec_narrower,
    &row_column,
    &walsh_stages,
    &walsh_natural,
    &walsh_sequency,
    &chain_fusion,
    &power_sweep,
    &convolution_direct,
    &convolution_spectra,
    &convolution_overlap_save,
    &convolution_overlap_add,
    &bank_direct,
    &bank_karatsuba,
    &bank_lifting,
    &fir_history,
    &fir_polyphase,
    &fir_partitioned,
    &one_blas_call,
    &strassen,
    NULL,
};

extern const Rule stream_unordered, stream_slabs, stream_rows, stream_columns, stream_long_columns, stream_two_trips,
    stream_three_trips, stream_bluestein, stream_real, stream_half_complex, stream_quarter_wave, stream_extended,
    stream_lapped, stream_chain;

const Rule *const stream_rules[] = {
    &row_column,       &stream_unordered,   &stream_slabs,     &stream_rows, &stream_columns,      &stream_long_columns,
    &stream_two_trips, &stream_three_trips, &stream_bluestein, &stream_real, &stream_half_complex, &stream_quarter_wave,
    &stream_extended,  &stream_lapped,      &stream_chain,     NULL,
};

extern const Rule gpu_passes, gpu_short_rows, gpu_trips, gpu_columns;

const Rule *const gpu_rules[] = {&gpu_passes, &gpu_short_rows, &gpu_trips, &gpu_columns, NULL};
const Rule *const gpu_stream_rules[] = {
    &row_column, &stream_real, &stream_half_complex, &stream_quarter_wave, &stream_extended, &stream_lapped, NULL};

extern const Rule par_parts, par_inside, par_narrower;

const Rule *const par_rules[] = {&par_parts, &par_inside, &par_narrower, NULL};

bool rule_concerns(const Rule *rule, const Term *term) {
    switch (rule->subject) {
    case SUBJECT_DFT: return is_dft(term);
    case SUBJECT_REAL_TRANSFORM: return is_transform(term) && !is_dft(term) && !is_walsh(term);
    case SUBJECT_TRANSFORM: return is_transform(term);
    case SUBJECT_ANY: break;
    }
    return true;
}
