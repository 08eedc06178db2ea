"""The commands by task, and their flags by subject: what `--help` and the manual list.

It imports no command, so that the program's own help needs none.
"""

from typing import NamedTuple


class Subject(NamedTuple):
    title: str
    flags: str  # each by its first name, in the order to show


class Entry(NamedTuple):
    summary: str
    subjects: tuple[Subject, ...]  # in the order to show; a flag is under the first that has it
    examples: dict[str, str]  # what each does, and the words after `tlscost`


NEEDS = Subject(
    "Your needs", "--pfs --asymmetric-auth --aead --no-deprecated --allow-insecure --optimize-for"
)
LIMITS = Subject("Limits", "--max-heap --max-flash --max-static-ram --max-wire-bytes --max-time")
CONFIGURATIONS = Subject(
    "Which configurations",
    "--suites --suites-file --key-exchanges --levels --level --groups --protocol --resume "
    "--client-auth",
)
PRIMITIVES = Subject("Which algorithms", "--operations --sizes --algorithm --algorithm-include")
REFERENCE = Subject("Which reference results", "--target --library")
DATA = Subject("Application data", "--bytes --reply-bytes --record-bytes")
DEVICE = Subject("The device to predict for", "--device --clock --accelerators")
NETWORK = Subject("Network", "--rtt --rate --server-time --mss --window-segments --extra-header")
DUTY_CYCLE = Subject(
    "Duty cycle", "--interval --keep-alive --stay-associated --wake-time --join-time"
)
POWER = Subject(
    "Battery and currents",
    "--battery --usable --self-discharge --voltage --sleep-current --radio-send --radio-receive "
    "--radio-idle --while-computing",
)
PLATFORM = Subject("Where it runs", "--target --port --flash --log --real-board --engines")
BUILD = Subject("Your build", "--library --config --include-dir --define --undefine --opt --preset")
CERTIFICATES = Subject(
    "Your certificates", "--chain --key --ca --server-name --client-chain --client-key --client-ca"
)
SERVER = Subject("Your server", "--connect --request --alpn --psk-file --psk-identity")
RECORDS = Subject("Record options", "--mtu --connection-id --max-fragment --restartable")
LOAD = Subject(
    "Interrupts and a small heap",
    "--interrupt-period --interrupt-work --clock --heap-cap --smallest-heap",
)
MEASURING = Subject(
    "How it measures",
    "--records --footprint --exact --time-budget --timeout --seed --credentials --jobs --shard",
)
OUTPUT = Subject(
    "Output",
    "--out --title --charts --crosscheck --list --emit --view --by --peer --metric --device-metric "
    "--tolerance --top --all --verbose --format",
)

PURPOSE = "What each TLS configuration costs on a small device, and which one to ship."
EXAMPLES = {
    "Get an answer at once, from the reference results that come with tlscost": "recommend",
    "Measure for yourself": "run --suites ECDHE-ECDSA --levels normal --out runs/first",
    "See a command's flags and examples": "recommend --help",
}
EXIT_STATUS = "Exit status: 0 done, 1 a measurement failed, 2 bad input, 3 a limit was not met."

TASKS = {
    "Choose what to ship": {
        "recommend": Entry(
            "Name the cheapest sound configuration, with settings to paste.",
            (NEEDS, LIMITS, CONFIGURATIONS, DATA, DEVICE, NETWORK, REFERENCE, OUTPUT),
            {
                "For an ESP32-C3 with 60 kB of heap": "recommend --device esp32c3 --max-heap 60kB",
                "Among what your server accepts": "recommend --suites-file server-suites.txt",
                "Only the C to paste": "recommend --emit c",
            },
        ),
        "predict": Entry(
            "Predict latency, energy, traffic and battery life on a device.",
            (DEVICE, CONFIGURATIONS, DATA, NETWORK, DUTY_CYCLE, POWER, REFERENCE, OUTPUT),
            {
                "A sensor that reports every 15 minutes": "predict --device esp32c3 --bytes 200 "
                "--interval 15min --battery 2400mAh"
            },
        ),
        "tune": Entry(
            "Find the fastest build of mbedTLS that fits your memory.",
            (
                *(LIMITS, Subject("The search", "--peer --options --keep --exhaustive")),
                Subject("The connection", "--bytes --full-every"),
                *(CONFIGURATIONS, PLATFORM, BUILD, DEVICE, CERTIFICATES, RECORDS, MEASURING),
                OUTPUT,
            ),
            {
                "A client in 40 kB of heap and 80 kB of flash": "tune --target esp32c3 "
                "--max-heap 40kB --max-flash 80kB --out tuned"
            },
        ),
        "tree": Entry(
            "Draw decision trees that lead to the cheapest key exchange.",
            (NEEDS, CONFIGURATIONS, REFERENCE, OUTPUT),
            {"For a weak client": "tree --levels normal --protocol tls1.2 --optimize-for client"},
        ),
        "report": Entry(
            "Write one HTML page with the answer and its charts.",
            (
                *(OUTPUT, NEEDS, LIMITS, CONFIGURATIONS, PRIMITIVES, DATA, DEVICE, NETWORK),
                *(DUTY_CYCLE, POWER, REFERENCE),
            ),
            {"With predictions for an ESP32-C3": "report --device esp32c3 --out report.html"},
        ),
    },
    "Measure": {
        "run": Entry(
            "Measure handshakes on this machine, an emulated core or a board.",
            (
                *(OUTPUT, CONFIGURATIONS, DATA, PLATFORM, BUILD, CERTIFICATES, SERVER, RECORDS),
                *(LOAD, MEASURING),
            ),
            {
                "One key exchange on an emulated Cortex-M4": "run --target cortex-m4 "
                "--suites ECDHE-ECDSA --levels normal --out runs/m4",
                "With your own build": "run --config build --levels normal --out runs/mine",
            },
        ),
        "primitives": Entry(
            "Measure single algorithms, such as AES-GCM or ECDSA.",
            (OUTPUT, PRIMITIVES, PLATFORM, BUILD, LOAD, MEASURING),
            {
                "See which there are": "primitives --list",
                "Two of them": "primitives --operations gcm,sha256 --out runs/algorithms",
            },
        ),
        "build": Entry(
            "Build the client and the server, or a board's firmware.",
            (
                Subject("What to build", "--target --idf --primitives"),
                *(BUILD, CONFIGURATIONS, MEASURING, OUTPUT),
            ),
            {"An image for the ESP32-C3": "build --target esp32c3"},
        ),
        "import": Entry(
            "Make results of callgrind files or a board's serial log.",
            (
                Subject("What was measured", "--level --library-version --real-board"),
                OUTPUT,
                MEASURING,
            ),
            {"A saved log": "import monitor.log --real-board --out runs/board"},
        ),
        "merge": Entry(
            "Join results folders that have the same settings.",
            (OUTPUT,),
            {"Two parts of one run": "merge runs/part1 runs/part2 --out runs/all"},
        ),
    },
    "See where the cost goes": {
        "table": Entry(
            "List costs by suite, key exchange, operation or message.",
            (OUTPUT, CONFIGURATIONS, PRIMITIVES, DEVICE, REFERENCE),
            {
                "The client's cost for each key exchange": "table --by key-exchange "
                "--levels normal --protocol tls1.2 --peer client",
                "Every row, for a spreadsheet": "table runs/first --format csv",
            },
        ),
        "explain": Entry(
            "Break one configuration's cost down, as far as functions.",
            (CONFIGURATIONS, DATA, REFERENCE, OUTPUT),
            {"A common suite": "explain --suites ECDHE-ECDSA-AES128-GCM-SHA256 --peer client"},
        ),
        "compare": Entry(
            "Show what changed between two runs, and fail CI on a rise.",
            (Subject("Limits", "--budget --fail-above"), CONFIGURATIONS, PRIMITIVES, OUTPUT),
            {
                "Fail if a cost rises by over 2%, or a peer's heap is over 40 kB": "compare "
                "runs/old runs/new --budget cost=2% --budget heap=40kB"
            },
        ),
    },
    "Check and improve predictions": {
        "calibrate": Entry(
            "Fit a device profile to the times of your own board.",
            (
                Subject("The board's times", "--port --target --flash --timings --real-board"),
                *(DEVICE, CONFIGURATIONS, BUILD),
                Subject("The emulated counts", "--counts --credentials --jobs"),
                OUTPUT,
            ),
            {
                "From a board with tlscost's firmware": "calibrate --device esp32 "
                "--port /dev/ttyUSB0 --out my-esp32.toml"
            },
        ),
        "crosscheck": Entry(
            "Show how well the host's figures predict a device's.",
            (CONFIGURATIONS, REFERENCE, OUTPUT),
            {"For a Cortex-M4": "crosscheck --target cortex-m4 --levels normal"},
        ),
        "model": Entry(
            "Fit a model of an algorithm's cost across processors.",
            (
                Subject("The fit", "--operations --sizes --terms --library"),
                Subject("The processor to predict for", "--word-bits --clock --multiply --isa"),
                OUTPUT,
            ),
            {"SHA-256 on a 16-bit processor": "model --operations sha256 --word-bits 16"},
        ),
    },
    "Look things up": {
        "suites": Entry(
            "List cipher suites, with their other names and their security.",
            (CONFIGURATIONS, BUILD, OUTPUT),
            {"What an OpenSSL cipher string allows": "suites --suites 'ECDHE+AESGCM'"},
        ),
        "devices": Entry(
            "List the device profiles, or print one to copy.",
            (Subject("Accuracy", "--check"), OUTPUT),
            {"Start a profile of your own": "devices stm32f411 > my-board.toml"},
        ),
        "doctor": Entry(
            "Say which tools are missing, and how to install them.",
            (OUTPUT,),
            {"Before the first run": "doctor"},
        ),
    },
}
COMMANDS = {name: entry for entries in TASKS.values() for name, entry in entries.items()}
