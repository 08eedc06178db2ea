"""The writer of each form."""

from tlscost.emit import Form
from tlscost.emit.c_source import c_source
from tlscost.emit.openssl import openssl_string
from tlscost.emit.prose import Emitted
from tlscost.emit.settings import Settings

_WRITERS = {Form.C: c_source, Form.OPENSSL: openssl_string}


def emit(settings: Settings, form: Form) -> Emitted:
    return _WRITERS[form](settings)
