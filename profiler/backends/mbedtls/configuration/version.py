"""Which mbedTLS a configuration was written for."""

import re

from tlscost.errors import InputError
from tlscost.profiler.backends.interface import Tree
from tlscost.profiler.backends.mbedtls.configuration import header_pair
from tlscost.profiler.backends.mbedtls.configuration.config_file import ConfigFile, read_config_file
from tlscost.profiler.backends.mbedtls.configuration.reading import SETS_AN_OPTION, preamble
from tlscost.profiler.backends.mbedtls.configuration.sdkconfig import read_release
from tlscost.profiler.backends.mbedtls.source import require_covered, version_of_tree
from tlscost.profiler.build import requirements
from tlscost.profiler.build.preprocessor import preprocessor
from tlscost.profiler.build.project import Project
from tlscost.profiler.build.request import DEFAULT_LIBRARY, BuildRequest
from tlscost.profiler.build.toolchain import NATIVE
from tlscost.profiler.processes import ToolError

_SERIES = {"2": "2.28", "3": "3.6", "4": "4"}
_DIRECTIVE = r"^[ \t]*#[ \t]*"
_SINCE_3 = re.compile(
    rf"{_DIRECTIVE}((define|undef)[ \t]+MBEDTLS_(CONFIG_VERSION|SHA224_C|SHA384_C|SSL_PROTO_TLS1_3)"
    r"\b|include[ \t]*[\"<]mbedtls/mbedtls_config\.h)",
    re.MULTILINE,
)
_BEFORE_3 = re.compile(rf"{_DIRECTIVE}include[ \t]*[\"<]mbedtls/config\.h", re.MULTILINE)
_SINCE_4 = re.compile(r"^#define (TF_PSA_CRYPTO_|MBEDTLS_CONFIG_VERSION \(?0x0?4)", re.MULTILINE)
_OF_3_ALONE = re.compile(r"^#define MBEDTLS_PSA_CRYPTO_CONFIG\b", re.MULTILINE)
_KEY_EXCHANGE = re.compile(r"^#define MBEDTLS_\w*KEY_EXCHANGE_", re.MULTILINE)
# Before 4.0, TLS takes its cryptography from the same header, or from a default that it amends.
_CRYPTOGRAPHY = re.compile(
    r"^#(define MBEDTLS_((CIPHER|MD|AES|SHA\d+|PSA_CRYPTO)_C|PSA_CRYPTO_CONFIG)|undef MBEDTLS_)",
    re.MULTILINE,
)


def library_for(file: ConfigFile, request: BuildRequest) -> tuple[str, str]:
    """The `--library`, and a remark if that is a guess."""
    if file.project:
        return str(tree_of(file.project).folder), ""
    if file.is_sdkconfig:
        release = read_release(file)
        major = int(release.partition(".")[0][:3])
        return _SERIES["4" if major >= 6 else "3" if major == 5 else "2"], ""
    if file.stamp and (series := _SERIES.get(file.stamp.version[0])):
        return series, ""
    text, is_whole = _directives(file, request)
    has_tls_alone = is_whole and _KEY_EXCHANGE.search(text) and not _CRYPTOGRAPHY.search(text)
    if (
        file.crypto_path
        or _SINCE_4.search(text)
        or (has_tls_alone and "#define MBEDTLS_SSL_TLS_C" in text)
    ):
        return _SERIES["4"], ""
    if header_pair.is_crypto_alone(file.text) and not _OF_3_ALONE.search(text):
        tls = header_pair.tls_header_for(file.path, file.include_dirs)
        if tls and library_for(read_config_file(tls), request)[0] == _SERIES["4"]:
            return _SERIES["4"], ""
        file.require_main_header()
    if _SINCE_3.search(text):
        return _SERIES["3"], ""
    if _BEFORE_3.search(text):
        return _SERIES["2"], ""
    return DEFAULT_LIBRARY, (
        f"{file.name} shows no sign of its version, so it is built as mbedTLS {DEFAULT_LIBRARY}. "
        "If your project has another, pass --library 3.6, 4 or its tree."
    )


def tree_of(project: Project) -> Tree:
    folder = project.file.parents[1]
    version = version_of_tree(folder)
    if version is None:
        raise InputError(
            f"{project.database} compiles {project.file}, which lies in no tree of mbedTLS. "
            "Pass your configuration header as --config, and a tree as --library."
        )
    require_covered(version, folder)
    return Tree(folder, version, _SERIES[version[0]])


def _directives(file: ConfigFile, request: BuildRequest) -> tuple[str, bool]:
    """Those in effect, and whether every include was found. No tree is chosen yet to supply any."""
    requirements.require("build")
    # A header that serves two series is read as the later one would.
    flags = [*preamble("3.6.0"), *(f"-D{name}={value or 1}" for name, value in request.defines)]
    command = [NATIVE.compiler, *flags, *file.search_flags]
    with preprocessor(command, file.path.name, SETS_AN_OPTION) as cpp:
        sequel = "\n#ifdef MBEDTLS_USER_CONFIG_FILE\n#include MBEDTLS_USER_CONFIG_FILE\n#endif\n"
        try:
            # Without the machine's folders, where another mbedTLS may be installed.
            output = cpp.run(file.text + sequel, "-nostdinc", "-dD", "-dI")
        except ToolError as error:
            # It may be for another core. If not, reading it for the build will name the cause.
            return error.result or file.text, False
        return output, all("check_config" in name for name in cpp.missing)
