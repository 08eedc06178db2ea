"""The writer of each form, for each library."""

from collections.abc import Callable

from tlscost.emit import Form, esp_idf, mbedtls, wolfssl, zephyr
from tlscost.emit.openssl import openssl_string
from tlscost.emit.prose import Emitted
from tlscost.emit.settings import Settings
from tlscost.tls.libraries import MBEDTLS, WOLFSSL

_WRITERS: dict[str, dict[Form, Callable[[Settings], Emitted]]] = {
    MBEDTLS: {
        Form.C: mbedtls.c_source,
        Form.OPENSSL: openssl_string,
        Form.SDKCONFIG: esp_idf.sdkconfig,
        Form.ZEPHYR: zephyr.prj_conf,
    },
    WOLFSSL: {
        Form.C: wolfssl.c_source,
        Form.OPENSSL: openssl_string,
        Form.SDKCONFIG: wolfssl.no_kconfig,
        Form.ZEPHYR: wolfssl.no_kconfig,
    },
}


def emit(settings: Settings, form: Form) -> Emitted:
    return _WRITERS[settings.library_name][form](settings)
