"""The four ensembles of van Hateren images in Table 1 of the 2000 paper."""

import re
from collections import defaultdict

from natscene.papers.corpus import Scene

ENSEMBLE_SIZE = 50

_NUMBERS = {
    "A": (
        "34 211 263 478 586 605 662 683 801 808 881 1017 1031 1164 1406 2035 2263 "
        "2280 2411 2417 2603 2605 2606 2626 2649 2935 3002 3134 3491 3514 3536 3789 3807 3830 "
        "3842 3940 4010 4031 4037 4042 4044 4056 4069 4078 4094 4098 4101 4123 4133 4134"
    ),
    "B": (
        "37 71 222 265 511 758 774 807 836 877 1206 1341 1375 1814 1831 1836 1852 "
        "1867 1889 1926 1976 1992 2071 2159 2214 2409 2437 2619 2623 2805 2806 3236 3269 3318 "
        "3414 3415 3611 3615 3635 3913 4028 4066 4087 4089 4107 4121 4122 4139 4184 4193"
    ),
    "C": (
        "1 38 46 52 85 90 127 145 146 147 168 177 210 403 423 459 1282 "
        "1357 1400 1411 1423 1427 1431 1432 1471 1489 1529 1562 1566 1600 1878 1879 1934 1946 "
        "1950 1964 3029 3054 3065 3082 3099 3137 3154 3179 3223 3225 3286 3322 3332 3384"
    ),
    "D": (
        "288 325 342 446 609 668 685 695 850 879 914 920 1092 1171 1191 1201 1249 "
        "1322 1414 1422 1462 1645 1691 1775 1945 2231 2235 2499 2582 2749 2750 2770 3079 3123 "
        "3181 3214 3356 3474 3496 3540 3546 3680 3752 3784 3786 3894 3952 3988 4058 4086"
    ),
}
ENSEMBLE_OF = {int(number): name for name, text in _NUMBERS.items() for number in text.split()}

_FILE_NAME = re.compile(r"(?:^|/)imk(\d+)\.(iml|imc)$", re.IGNORECASE)


def ensembles(scenes: list[Scene]) -> dict[str, list[Scene]]:
    """The scenes of each ensemble that has any. A scene counts once, as .imc if it is there."""
    chosen: dict[int, Scene] = {}
    for scene in scenes:
        if (match := _FILE_NAME.search(scene.name)) and int(match[1]) in ENSEMBLE_OF:
            number, is_deblurred = int(match[1]), match[2].lower() == "imc"
            if is_deblurred or number not in chosen:
                chosen[number] = scene
    members = defaultdict(list)
    for number, scene in sorted(chosen.items()):
        members[ENSEMBLE_OF[number]].append(scene)
    return dict(sorted(members.items()))


def stand_ins(scenes: list[Scene]) -> dict[str, list[Scene]]:
    """Where no scene of Table 1 is present: the images dealt into up to four sets."""
    return {f"set {index + 1}": scenes[index::4] for index in range(min(4, len(scenes)))}
