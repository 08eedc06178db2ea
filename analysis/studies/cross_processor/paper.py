"""Table 4 of Venugopalan et al., "Encryption Overhead in Embedded Systems and Sensor Network
Nodes: Modeling and Analysis", CASES 2003. Its unit is cycles times bits of word width."""

from tlscost.text.sheet import bare

MESSAGE_BYTES = 16  # of every cipher's timing there

_TABLE_4 = {
    "md5": (203656, 86298),
    "sha1": (60980, 458660),
    "rc5encrypt": (352114, 40061),
    "rc5decrypt": (352114, 39981),
    "ideaencrypt": (67751, 80617),
    "ideadecrypt": (385562, 84066),
    "rc4encrypt": (68540, 13591),
}


def published(algorithm: str) -> tuple[int, int] | tuple[None, None]:
    """Its a and b."""
    return _TABLE_4.get(bare(algorithm), (None, None))
