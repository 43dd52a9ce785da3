from natscene.core import compiling
from natscene.core.text import counted, listed, printable


def test_control_characters_and_bad_bytes_are_spelled_out():
    assert printable("a\x1b[31m\n\udcff\u202eb") == r"a\x1b[31m\n\udcff\u202eb"
    assert printable("ñandú 森\u3000[red]") == "ñandú 森\u3000[red]"


def test_counts_and_lists():
    assert (counted(1, "file"), counted(2000, "file")) == ("1 file", "2,000 files")
    assert listed("abcd", most=2) == "a, b and 2 more"


def test_compiling_is_announced_once_and_only_in_a_command(capsys):
    compiling.announce()
    assert capsys.readouterr().err == ""
    with compiling.announced():
        compiling.announce()
        compiling.announce()
    assert capsys.readouterr().err == compiling.NOTICE + "\n"
