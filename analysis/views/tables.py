"""The views of `tlscost table`: for each, its rows, the columns that matter and its caption."""

from collections.abc import Callable
from operator import itemgetter

from tlscost.analysis.data import footprint, means
from tlscost.analysis.data.axes import SETTING
from tlscost.analysis.data.means import SOURCE
from tlscost.analysis.data.sections import Section, Table, filled, percent
from tlscost.analysis.views import certificates
from tlscost.analysis.views.cost_groups import cost_groups, weaker_groups
from tlscost.analysis.views.growth import growth_by_key_exchange, growth_by_operation
from tlscost.analysis.views.query import KEY_EXCHANGE, OPERATION, Query, gaps, without_labels
from tlscost.analysis.views.records import break_even_table, records_table
from tlscost.analysis.views.variants import SHOWN, side_by_side
from tlscost.errors import InputError
from tlscost.metrics import COMPONENTS
from tlscost.store.cell import CellFilter
from tlscost.store.footprints import WHOLE_SIZES
from tlscost.tls.levels import OWN
from tlscost.tls.libraries import flash_remark
from tlscost.tls.suites import typical_suite

_SHOWN_OF_CELLS = (
    *("suite", "key_exchange", "level", "payload_bytes", "reply_bytes", "peer", "suites"),
    *("operation", "component", "message", "cost", "total", *COMPONENTS),
)
_TERMS = ["baseline", "auth", "pfs", "certificate"]
_MEANINGS = {
    "longest_step": "The longest step is the slowest single call of mbedtls_ssl_handshake_step.",
    "waiting_ns": "Waiting is the median wall-clock time spent on server and network, under PAPI.",
    "smallest_heap_bytes": "The smallest heap is the least --heap-cap under which the peer "
    "connected: first fit, with headers and gaps.",
    "interrupts": "Interrupts are those whose instructions are in the handshake's cost.",
}
_RESUMED = (
    "A resumed row is the second connection alone. Its group and client certificate "
    "are the first one's."
)


def tabulate(query: Query) -> list[Section]:
    build, groupings = _VIEWS[query.view]
    if query.by and query.by not in groupings:
        views = [name for name, (_, allowed) in _VIEWS.items() if query.by in allowed]
        raise InputError(
            f"--by {query.by} does not apply to --view {query.view}. "
            f"Leave it out, or use it with {', '.join(views)}."
        )
    built = build(query)
    return built if isinstance(built, list) else [built]


def left_out(query: Query) -> list[str]:
    """Remarks on the configurations without numbers, where the view has no row for them."""
    build = _VIEWS[query.view][0]
    has_rows = build in (records_table, _footprint) or (build is _cells and not query.by)
    return [] if has_rows else query.data.failures(query.metric)


def _cells(query: Query) -> Section:
    if query.by == OPERATION:
        table = means.by_operation(query.measured("operations"))
        return query.section(table, "Mean cost in a handshake that runs it, in {unit}.")
    table = query.data.table(query.view, query.metric)
    if query.by:
        table = means.by_key_exchange(table)
    hidden = {"key_exchange"} if "suite" in table else set()
    if table["payload_bytes"] == table["reply_bytes"]:
        hidden.add("reply_bytes")
        if len(table.distinct("payload_bytes")) == 1:
            hidden.add("payload_bytes")
    shown = [column for column in _SHOWN_OF_CELLS if column in table and column not in hidden]
    extras = ["waiting_ns"] if query.by else ["longest_step", "waiting_ns", "heap_peak_bytes"]
    extras += ["smallest_heap_bytes", "interrupts"]
    shown += filled(table, extras)
    lines = [f"{'Mean cost' if query.by else 'Cost'} per handshake, in {{unit}}."]
    lines += _glossary(query, table, shown)
    if not query.by and "no" in table["fits_ram"]:
        shown.append("fits_ram")
        lines.append(
            "Fits RAM is no where the real chip's RAM would not hold both peers at once, as a run "
            "on a board needs."
        )
    if any(typical_suite(name).has_static_ecdh for name in table.distinct("key_exchange")):
        lines.append(
            "Static ECDH (ECDH-RSA, ECDH-ECDSA) agrees on a key, but gives no forward secrecy."
        )
    return query.section(table, *lines, shown=shown)


def _glossary(query: Query, table: Table, shown: list[str]) -> list[str]:
    meanings = dict(_MEANINGS)
    if of_a_step := query.data.step_meaning:
        meanings |= dict.fromkeys(("longest_step", "message"), of_a_step)
    lines = list(dict.fromkeys(line for column, line in meanings.items() if column in shown))
    return [*lines, _RESUMED] if table.distinct("resume") - {"none"} else lines


def _variants(query: Query) -> Section:
    table = side_by_side(query.measured())
    shown = filled(table, SHOWN)
    lines = [
        "Cost per handshake, in {unit}; each row is one suite.",
        "The change is against the first row of that key exchange, level and peer.",
    ]
    return query.section(table, *lines, *_glossary(query, table, shown), shown=shown)


def _certificates(query: Query) -> Section:
    table = certificates.certificate_costs(query.data, query.metric)
    lines = [
        "What each certificate that the server sent costs the client, in {unit}.",
        "Verify is its issuer's signature, so the issuer's key decides that. Check is dates, "
        "names and hashing. Each is the median over the chosen configurations.",
    ]
    shown = (
        ["chain", *certificates.SHOWN] if len(table.distinct("chain")) > 1 else certificates.SHOWN
    )
    return query.section(table, *lines, shown=shown)


def _pairs(query: Query) -> Section:
    table = means.operation_pairs(query.measured("operations"))
    if not table:
        raise InputError(
            "these configurations hold no whole pair of public-key operations. "
            "Choose both peers, and suites other than PSK."
        )
    return query.section(table, "Mean cost of each operation of a pair, in {unit}.")


def _formula_table(handshakes: Table, psk: Table) -> Table:
    """The baseline is the mean PSK handshake of that level, peer, protocol and resumption."""
    keys, alike = ["key_exchange", "level", "peer"], ["level", "peer", "protocol", "resume"]
    kind_of = itemgetter(*alike)
    baselines = {kind_of(row): row["total"] for row in means.means_by(psk, alike, "total")}
    table = means.means_by(handshakes, [*keys, *SOURCE, *SETTING], "total", _TERMS[1:])
    rows = list(table.rename(count="suites"))
    for row in rows:
        row["baseline"] = baselines.get(kind_of(row))
        if row["baseline"] is not None:
            row["formula"] = _kahan_sum([row[term] for term in _TERMS])
            row["residual"] = row["total"] - row["formula"]
            row["residual_percent"] = percent(row["residual"], row["total"])
    results = ["formula", "total", "residual", "residual_percent"]
    return Table.of(rows, [*keys, "suites", *_TERMS, *results, *SOURCE, *SETTING])


def _kahan_sum(values: list[float]) -> float:
    """`sum` gives other last digits in each version of Python."""
    total = lost = 0.0
    for value in values:
        term = value - lost
        total, lost = total + term, (total + term - total) - term
    return total


def _formula(query: Query) -> Section:
    """The thesis's: a PSK handshake, plus authentication, forward secrecy and certificates."""
    plain_psk = CellFilter(client_auths=("no",), key_exchanges=("PSK",))
    psk = query.data.whole.only(axes=plain_psk).measured("handshakes", query.metric)
    table = _formula_table(query.measured(), psk)
    if not table.distinct("baseline"):
        raise InputError(
            f"the formula starts from a PSK handshake, and {query.data.folder} has none at these "
            "levels. Add them with `tlscost run --suites PSK` and the same flags and --out."
        )
    return query.section(
        table,
        "Mean cost per handshake, in {unit}.",
        "Formula = baseline (the mean PSK handshake) + authentication + key agreement + "
        "certificate. The residual is the total less that.",
    )


def _agreement(query: Query) -> list[Section]:
    from tlscost.analysis.views.agreement import agreement_tables  # late, as it needs pandas

    return agreement_tables(query)


def _growth(query: Query) -> Section:
    if query.data.levels == [OWN]:
        raise InputError("growth goes from level to level, and these results have your own keys.")
    if query.by != OPERATION:
        table = growth_by_key_exchange(query.measured())
        return query.section(table, "Mean cost per handshake, and its increase, in {unit}.")
    table = growth_by_operation(query.measured("operations"))
    if not table:
        raise InputError(
            "none of these runs a public-key operation. Choose full handshakes, and not PSK."
        )
    return query.section(
        table,
        "Mean cost of each operation, and its increase, in {unit}.",
        "Between the two levels, the cost grows as the key size to the power of the exponent.",
    )


def _groups(query: Query) -> Section:
    table = cost_groups(query.measured(), query.tolerance_percent)
    return query.section(
        table,
        "Mean cost per handshake, in {unit}; both is client plus server.",
        f"Key exchanges within {query.tolerance_percent:g}% of a cost group's cheapest share "
        "its rank; --tolerance changes that.",
        *weaker_groups(query.measured()),
    )


def _footprint(query: Query) -> Section:
    data, of_ciphers = query.data, query.view == "cipher-footprint"
    table = (footprint.by_cipher if of_ciphers else footprint.by_key_exchange)(data)
    if not table:
        raise footprint.no_footprints(data)
    if of_ciphers:
        subject = "a PSK client with each cipher; the flash added is against AES-128-GCM"
    else:
        subject = "one peer with one key exchange and one cipher"
    lines = [
        f"Bytes of {data.library_title}, and of the C library that it needs, in {subject}.",
        "Keys, the entropy source and the network stack come on top, and so do heap and stack.",
        f"Measured in programs linked for the {data.core_text}, with no SDK and no unused code: "
        f"{data.manifest.build_text}.",
    ]
    if remark := flash_remark(data.manifest.library_name):
        lines[-1] += f" {remark}"  # the report takes this line as its charts' source
    if not of_ciphers:
        lines.insert(2, "--view cipher-footprint gives what another cipher adds.")
    if whole := filled(table, WHOLE_SIZES):
        lines.insert(1, "The whole sizes are of that peer with all your configuration and suites.")
    shown = [each for each in without_labels(table) if each not in WHOLE_SIZES]
    return Section(table, [*shown, *whole, *gaps(table)], "\n".join(lines))


_VIEWS: dict[str, tuple[Callable[[Query], Section | list[Section]], tuple[str, ...]]] = {
    "handshakes": (_cells, (KEY_EXCHANGE,)),
    "operations": (_cells, (KEY_EXCHANGE, OPERATION)),
    "messages": (_cells, (KEY_EXCHANGE,)),
    "variants": (_variants, ()),
    "certificates": (_certificates, ()),
    "pairs": (_pairs, (OPERATION,)),
    "records": (records_table, ()),
    "record-sizes": (records_table, ()),
    "break-even": (break_even_table, (KEY_EXCHANGE,)),
    "formula": (_formula, (KEY_EXCHANGE,)),
    "agreement": (_agreement, (KEY_EXCHANGE,)),
    "growth": (_growth, (KEY_EXCHANGE, OPERATION)),
    "groups": (_groups, (KEY_EXCHANGE,)),
    "footprint": (_footprint, (KEY_EXCHANGE,)),
    "cipher-footprint": (_footprint, ()),
}
