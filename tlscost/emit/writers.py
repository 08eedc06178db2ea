"""The writer of each form."""

from collections.abc import Callable

from tlscost.emit import Form
from tlscost.emit.c_source import c_source
from tlscost.emit.esp_idf import sdkconfig
from tlscost.emit.openssl import openssl_string
from tlscost.emit.prose import Emitted
from tlscost.emit.settings import Settings
from tlscost.emit.zephyr import prj_conf

_WRITERS: dict[Form, Callable[[Settings], Emitted]] = {
    Form.C: c_source,
    Form.OPENSSL: openssl_string,
    Form.SDKCONFIG: sdkconfig,
    Form.ZEPHYR: prj_conf,
}


def emit(settings: Settings, form: Form) -> Emitted:
    return _WRITERS[form](settings)
