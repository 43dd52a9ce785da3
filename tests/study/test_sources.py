import os
import zipfile

import numpy as np
import pytest

import natscene as ns
from natscene.io.options import ReadOptions
from natscene.study.outputs import write_file
from natscene.study.running.mapping import iter_images
from natscene.study.sources import archives, list_sources
from tests.study.samples import field, grey, save


def names(sources, **options):
    return [(source.name, source.group) for source in list_sources(sources, **options)]


def pixels(sources, **options):
    return [np.asarray(item.value) for item in list(iter_images(sources, **options))]


@pytest.fixture
def tree(tmp_path):
    for name in ("z.png", "a/2.PNG", "a/10.png", "a/deep/x.png", "b [1]/y*.png"):
        save(tmp_path / "set" / name, 0)
    return tmp_path / "set"


TREE = [
    ("a/10.png", "a"),
    ("a/2.PNG", "a"),
    ("a/deep/x.png", "a/deep"),
    ("b [1]/y*.png", "b [1]"),
    ("z.png", "."),
]


def test_every_way_to_name_a_folder_gives_the_same_listing(tree, monkeypatch):
    monkeypatch.chdir(tree / "a")
    files = [tree / name for name, _ in reversed(TREE)]
    for given in (tree, "..", "../*", "../**/*", "../**", files, iter(files), [tree, [tree / "a"]]):
        assert names(given) == TREE


def test_patterns_match_and_names_that_exist_are_not_patterns(tree):
    assert names(tree / "*" / "?0.png") == TREE[:1]
    assert names(tree / "**" / "x.png") == TREE[2:3]
    for given in (tree / "b [1]", tree / "b [1]" / "y*.png", tree / "b [1]" / "*.png"):
        assert names(given) == [("y*.png", ".")]


def test_clutter_is_passed_over_and_other_files_are_counted(tree):
    for name in (".hidden.png", ".git/a.png", "__MACOSX/a/b.png"):
        save(tree / name, 0)
    write_file(tree / "results" / "figure.png", b"figure")
    (tree / "results" / "study.sqlite").touch()
    (tree / "notes.txt").touch()
    for link, target in {"a/up": "..", "out": "..", "a/self": "self", "0 again": "a"}.items():
        (tree / link).symlink_to(target)
    for given in (tree, tree / "**"):
        assert names(given) == TREE
    assert list_sources(tree).notes == ["Skipped 1 file that is not an image: notes.txt."]


def test_stimuli_and_linked_folders_are_found_unless_excluded(tree, tmp_path):
    write_file(tree / "made" / "noise.png", b"stimulus", analysable=True)
    (tree / "linked").symlink_to(save(tmp_path / "elsewhere" / "e.png", 0).parent)
    assert set(names(tree)) - set(TREE) == {("made/noise.png", "made"), ("linked/e.png", "linked")}
    assert ("made/noise.png", "made") not in names(tree, exclude=tree / "made")


def test_a_mapping_names_the_groups(tree):
    given = {"made": np.stack([field(0), field(1), field(2)]), "real": tree / "a" / "deep"}
    assert names(given) == [("x.png", "real")] + [
        (f"made/array_00000{n}", "made") for n in range(3)
    ]


def test_having_nothing_to_read_is_refused_with_its_cause(tmp_path):
    (tmp_path / "notes.txt").touch()
    causes = [
        (tmp_path, "no images found in .* only 1 other file"),
        (tmp_path / "gone.png", "gone.png: not found"),
        (tmp_path / "*.png", "no image matches"),
        ({"a": [field(0)], "b": iter([])}, "no images were given for the group 'b'"),
        ({}, "empty"),
        ("", "not a path"),
        (7, "not int"),
        ([7], "at least two dimensions"),
    ]
    for given, cause in causes:
        with pytest.raises(ns.InputError, match=cause):
            list_sources(given)


def test_what_cannot_be_opened_among_other_files_gets_its_own_error(tree):
    (tree / "broken.png").symlink_to("nowhere")
    os.mkfifo(tree / "pipe.png")
    (tree / "cut.zip").write_bytes(b"PK\3\4")
    errors = {item.name: item.error for item in iter_images([tree, tree / "typo"]) if item.error}
    assert [errors[name].split()[1] for name in sorted(errors)] == ["found:", "zip", "a", "found:"]


def test_an_undecodable_name_is_read_and_spelled_out(tmp_path):
    save(tmp_path / os.fsdecode(b"caf\xe9.png"), 0)
    (item,) = iter_images(tmp_path)
    assert (item.name, item.error) == ("caf\\udce9.png", None)


def test_a_zip_reads_as_its_folder_and_is_indexed_once(tree, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, _ in TREE:
            archive.write(tree / name, name)
        for name in ("__MACOSX/a/._2.PNG", "a/.hidden.png", "readme.txt"):
            archive.writestr(name, "")
    listing = list_sources(tmp_path / "set.zip")
    assert names(listing) == TREE
    assert "readme.txt" in listing.notes[0]
    opened, real = [], zipfile.ZipFile
    monkeypatch.setattr(zipfile, "ZipFile", lambda path: opened.append(path) or real(path))
    np.testing.assert_array_equal(pixels(listing), pixels(tree))
    assert len(opened) == 1


def test_a_member_that_swells_or_is_damaged_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_ALWAYS_ALLOWED", 0)
    path = tmp_path / "set.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("bomb.png", bytes(100_001), zipfile.ZIP_DEFLATED)
        archive.writestr("bzip.png", b"1", zipfile.ZIP_BZIP2)
        archive.writestr("damaged.png", b"some bytes")
        archive.writestr("locked.png", b"1")
        archive.getinfo("locked.png").flag_bits |= 1
    path.write_bytes(path.read_bytes().replace(b"some bytes", b"else bytes"))
    items = iter_images(path, reading=ReadOptions(max_pixels=100_000))
    for item, cause in zip(items, ["too large", "deflate", "damaged", "encrypted"], strict=True):
        assert cause in item.error


def test_a_generator_may_refill_its_buffer():
    def refilled(buffer):
        for seed in range(3):
            buffer[:] = field(seed)
            yield buffer

    held = list(list_sources(refilled(np.empty((48, 64)))))
    np.testing.assert_array_equal([s.content.values for s in held], [field(n) for n in range(3)])


@pytest.mark.parametrize(("place", "axis"), [(1, 1), (1, 0), (1, -3), (3, -1), (3, 3), (3, 2)])
def test_a_models_batches_are_split_and_decoded(place, axis):
    colour = np.stack([np.dstack([grey(3 * n + c) for c in range(3)]) for n in range(3)])
    expected = [ns.Image.from_array(one, channel_axis=-1, encoding="srgb") for one in colour]
    batch = np.moveaxis(colour, 3, place)
    found = pixels(
        iter([batch[:2], batch[2:]]), channel_axis=axis, reading=ReadOptions(encoding="srgb")
    )
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("shape", [(48, 64, 3), (3, 48, 64), (2, 3, 48, 64)])
def test_colour_without_its_axis_is_not_taken_for_a_stack(shape):
    (item,) = iter_images([np.ones(shape)])
    assert "channel_axis" in item.error
