"""nvcc lets a macro expand to a #pragma. clang wants _Pragma there."""

from __future__ import annotations

import re

from rocm_env.port.source import Source

_PRAGMA_MACRO = re.compile(r"\s*\w+[ \t]+(#[ \t]*pragma[ \t]+([\w ]*\w))\s*")


def mend_pragma_macros(source: Source) -> None:
    for directive in source.directives if "pragma" in source.words else ():
        is_macro = directive.name == "define"
        if is_macro and (
            found := _PRAGMA_MACRO.fullmatch(source.code, directive.argument_start, directive.end)
        ):
            source.replace(*found.span(1), f'_Pragma("{found[2]}")')
            source.report(directive.start, "NAME", "mended", "A macro for a #pragma uses _Pragma.")
