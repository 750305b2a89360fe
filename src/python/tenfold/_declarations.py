"""Generated from tenfold.h by scripts/dev/generate-bindings."""

from ctypes import Structure, c_char_p, c_double, c_int, c_int64, c_void_p
from typing import Any

# fmt: off
STATUS_NAMES = ("ok", "failed", "invalid")
DTYPE_NAMES = ("float32", "float64", "complex64", "complex128")
KIND_NAMES = ("cp", "tucker", "btd", "ll1")


class OptionInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("placeholder", c_char_p),
        ("default_value", c_char_p),
        ("commands", c_char_p),
        ("help", c_char_p),
    )


class Progress(Structure):
    _fields_ = (
        ("phase", c_char_p),
        ("iteration", c_int64),
        ("max_iterations", c_int64),
        ("relative_error", c_double),
        ("loss", c_double),
        ("seconds", c_double),
    )


class Reading(Structure):
    _fields_ = (
        ("pass", c_int64),
        ("bytes", c_double),
        ("total_bytes", c_double),
        ("seconds", c_double),
    )


# Each function's result, or "status", and then its arguments.
SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "formats": [c_char_p],
    "last_error": [c_char_p],
    "option_at": [c_void_p, c_int],
    "method_at": [c_char_p, c_char_p, c_int],
    "options_create": ["status", c_void_p],
    "options_set": ["status", c_void_p, c_char_p, c_char_p],
    "options_set_number": ["status", c_void_p, c_char_p, c_double],
    "options_get": [c_char_p, c_void_p, c_char_p],
    "options_free": [None, c_void_p],
    "context_create_fortran": ["status", c_int, c_void_p, c_void_p],
    "context_create_local": ["status", c_void_p, c_void_p],
    "context_set_progress": [None, c_void_p, c_void_p, c_void_p],
    "context_set_reading_progress": [None, c_void_p, c_void_p, c_void_p],
    "context_free": [None, c_void_p],
    "report_json": [c_char_p, c_void_p],
    "report_number": [c_double, c_void_p, c_char_p],
    "report_text": [c_char_p, c_void_p, c_char_p],
    "report_length": [c_int64, c_void_p, c_char_p],
    "report_free": [None, c_void_p],
    "tensor_create": ["status", c_void_p, c_int, c_int, c_void_p, c_void_p, c_void_p],
    "tensor_lend": ["status", c_void_p, c_int, c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p],
    "tensor_from_callback": ["status", c_void_p, c_int, c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_void_p,
        c_void_p],
    "tensor_from_entries": ["status", c_void_p, c_int, c_int, c_void_p, c_int64, c_void_p, c_void_p, c_void_p,
        c_void_p],
    "tensor_read": ["status", c_void_p, c_char_p, c_void_p, c_void_p],
    "tensor_read_to_fit": ["status", c_void_p, c_int64, c_void_p, c_int, c_void_p, c_void_p],
    "tensor_open_beside": ["status", c_void_p, c_int64, c_void_p, c_void_p, c_void_p, c_void_p],
    "tensor_write": ["status", c_void_p, c_char_p],
    "tensor_order": [c_int, c_void_p],
    "tensor_shape": [c_void_p, c_void_p],
    "tensor_dtype": [c_int, c_void_p],
    "tensor_storage": [c_char_p, c_void_p],
    "tensor_set_names": ["status", c_void_p, c_char_p],
    "table_describe": ["status", c_void_p, c_char_p, c_int64, c_void_p, c_void_p, c_void_p],
    "tensor_uses_file": [c_int, c_void_p, c_char_p],
    "tensor_allow_overwrite": [None, c_void_p],
    "tensor_block": [c_void_p, c_void_p, c_void_p, c_void_p, c_void_p],
    "tensor_gather": ["status", c_void_p, c_void_p, c_void_p, c_void_p],
    "tensor_describe": ["status", c_void_p, c_void_p, c_void_p],
    "tensor_free": [None, c_void_p],
    "model_create_cp": ["status", c_void_p, c_int, c_int, c_void_p, c_int64, c_void_p, c_void_p, c_void_p],
    "model_create_terms": ["status", c_void_p, c_int, c_int, c_int, c_void_p, c_int64, c_void_p, c_void_p, c_void_p,
        c_void_p],
    "model_read": ["status", c_void_p, c_char_p, c_void_p],
    "model_write": ["status", c_void_p, c_char_p],
    "model_kind": [c_int, c_void_p],
    "model_order": [c_int, c_void_p],
    "model_shape": [c_void_p, c_void_p],
    "model_dtype": [c_int, c_void_p],
    "model_terms": [c_int64, c_void_p],
    "model_term_rank": [c_int64, c_void_p, c_int64, c_int],
    "model_weights": [c_void_p, c_void_p],
    "model_factor": ["status", c_void_p, c_int, c_void_p],
    "model_core": ["status", c_void_p, c_int64, c_void_p],
    "model_offset": ["status", c_void_p, c_void_p, c_void_p],
    "model_scale": ["status", c_void_p, c_void_p, c_void_p],
    "model_unpack": ["status", c_void_p],
    "model_describe": ["status", c_void_p, c_void_p],
    "model_meta": ["status", c_void_p, c_void_p],
    "model_reconstruct": ["status", c_void_p, c_void_p, c_void_p],
    "model_values": ["status", c_void_p, c_int64, c_void_p, c_void_p],
    "model_fill": ["status", c_void_p, c_void_p, c_void_p],
    "model_assess": ["status", c_void_p, c_void_p, c_void_p, c_void_p],
    "model_match": ["status", c_void_p, c_void_p, c_void_p, c_void_p],
    "model_free": [None, c_void_p],
    "file_holds_model": ["status", c_void_p, c_char_p, c_void_p, c_void_p],
    "file_check_output": ["status", c_void_p, c_char_p, c_int],
    "decompose": ["status", c_void_p, c_int, c_void_p, c_void_p, c_void_p, c_void_p],
    "choose_rank": ["status", c_void_p, c_void_p, c_void_p, c_void_p],
    "generate": ["status", c_void_p, c_int, c_void_p, c_void_p, c_void_p],
    "estimate_files": ["status", c_void_p, c_int64, c_void_p, c_int, c_void_p, c_void_p],
    "bench": ["status", c_void_p, c_int, c_void_p, c_void_p],
    "is_archive": [c_int, c_char_p],
    "archive_files": ["status", c_void_p, c_int64, c_void_p, c_char_p, c_void_p, c_void_p],
    "archive_arrays": ["status", c_void_p, c_char_p, c_void_p, c_void_p, c_char_p, c_void_p, c_void_p],
    "archive_open": ["status", c_void_p, c_char_p, c_void_p, c_void_p],
    "archive_describe": ["status", c_void_p, c_void_p],
    "archive_schema": ["status", c_void_p, c_void_p],
    "archive_read": ["status", c_void_p, c_char_p, c_void_p, c_void_p, c_void_p],
    "archive_restore": ["status", c_void_p, c_char_p, c_void_p, c_void_p],
    "archive_compare": ["status", c_void_p, c_int64, c_void_p, c_void_p, c_void_p],
    "archive_free": [None, c_void_p],
    "writer_open": ["status", c_void_p, c_char_p, c_void_p, c_void_p],
    "writer_set_text": ["status", c_void_p, c_char_p, c_char_p, c_char_p],
    "writer_set_number": ["status", c_void_p, c_char_p, c_char_p, c_double],
    "writer_put": ["status", c_void_p, c_char_p, c_char_p, c_void_p],
    "writer_end_step": ["status", c_void_p, c_double],
    "writer_flush": ["status", c_void_p],
    "writer_rewind": ["status", c_void_p, c_double],
    "writer_close": ["status", c_void_p, c_void_p],
    "norm": ["status", c_void_p, c_double, c_void_p],
    "inner": ["status", c_void_p, c_void_p, c_void_p],
    "hadamard": ["status", c_void_p, c_void_p, c_void_p],
    "outer": ["status", c_void_p, c_int, c_int, c_void_p, c_void_p, c_void_p],
    "mode_product": ["status", c_void_p, c_int, c_int64, c_void_p, c_void_p],
    "mttkrp": ["status", c_void_p, c_int, c_int64, c_void_p, c_void_p],
    "unfold": ["status", c_void_p, c_int, c_void_p],
    "fold": ["status", c_void_p, c_int, c_int, c_void_p, c_void_p],
    "subtensor": ["status", c_void_p, c_char_p, c_void_p],
    "kronecker": ["status", c_int, c_int64, c_int64, c_void_p, c_int64, c_int64, c_void_p, c_void_p],
    "khatri_rao": ["status", c_int, c_int64, c_int64, c_void_p, c_int64, c_void_p, c_void_p],
    "pseudo_inverse": ["status", c_int, c_int64, c_int64, c_void_p, c_void_p],
}
