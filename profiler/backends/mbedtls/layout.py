"""Where each series of mbedTLS keeps its code and its configuration."""

from dataclasses import dataclass, replace

CRYPTO = "tf-psa-crypto"


@dataclass(frozen=True, kw_only=True)
class SeriesLayout:
    """Folders are relative to the tree. A release may lack some of its series'."""

    config_header: str
    crypto_header: str = ""  # where the cryptography has a configuration of its own
    # The tree's own configuration: that of TLS, and that of PSA.
    default_headers: tuple[str, str]
    public_folders: tuple[str, ...] = ("include",)
    code_folders: tuple[str, ...] = ("library",)
    p256m: str = "3rdparty/p256-m"
    generated_files: tuple[str, ...] = ("error.c",)
    generator: str = "make generated_files"
    ecp_header: str = "mbedtls/ecp.h"

    @property
    def has_crypto_apart(self) -> bool:
        return bool(self.crypto_header)

    @property
    def include_folders(self) -> tuple[str, ...]:
        return (*self.public_folders, *self.code_folders)


SERIES_2 = SeriesLayout(
    config_header="config.h",
    default_headers=("include/mbedtls/config.h", "include/psa/crypto_config.h"),
)
SERIES_3 = SeriesLayout(
    config_header="mbedtls_config.h",
    default_headers=("include/mbedtls/mbedtls_config.h", "include/psa/crypto_config.h"),
)
SERIES_4 = SeriesLayout(
    config_header="mbedtls_config.h",
    crypto_header="crypto_config.h",
    default_headers=("include/mbedtls/mbedtls_config.h", f"{CRYPTO}/include/psa/crypto_config.h"),
    public_folders=(
        *("include", f"{CRYPTO}/include", f"{CRYPTO}/dispatch/include"),
        *(f"{CRYPTO}/drivers/{name}/include" for name in ("builtin", "everest", "pqcp")),
    ),
    code_folders=(
        *("library", f"{CRYPTO}/core", f"{CRYPTO}/drivers/builtin/src"),
        # 4.1 moved code into these.
        *(f"{CRYPTO}/{name}" for name in ("dispatch", "extras", "platform", "utilities")),
    ),
    p256m=f"{CRYPTO}/drivers/p256-m",
    generated_files=(
        *("error.c", "mbedtls_config_check_user.h"),
        *("psa_crypto_driver_wrappers.h", "tf_psa_crypto_config_check_user.h"),
    ),
    generator="make -f scripts/legacy.make generated_files",
    ecp_header="mbedtls/private/ecp.h",
)
INSTALLED = replace(
    SERIES_4,
    default_headers=SERIES_3.default_headers,
    public_folders=("include",),
    code_folders=(),
)


def layout_of(version: str) -> SeriesLayout:
    return {"2": SERIES_2, "3": SERIES_3}.get(version.partition(".")[0], SERIES_4)
