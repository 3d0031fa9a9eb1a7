"""Usage: declare.py HEADER MODULE. Writes the module through which cffi knows the library."""

import re
import sys
from pathlib import Path

from cffi import FFI

header = Path(sys.argv[1]).read_text()
declarations = re.sub(r"#ifdef __cplusplus.*?#endif|^#.*?$", "", header, flags=re.S | re.M)
ffi = FFI()
ffi.cdef(declarations + "void av_log_set_level(int level);")
ffi.set_source("lumafuse._ffi", None)
ffi.emit_python_code(sys.argv[2])
