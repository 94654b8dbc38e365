import errno
import os
import stat
from pathlib import Path
from unittest.mock import Mock

import pytest
from support import room_for

from chipsim.errors import ChipsimError, SpecError
from chipsim.files import check_output, replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    return path


def test_checking_a_good_path_changes_nothing(tmp_path, earlier):
    check_output(earlier, inputs=[tmp_path / "absent.csv"])
    check_output(tmp_path / "new.csv", inputs=[earlier])
    assert list(tmp_path.iterdir()) == [earlier]
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent/out.csv", "there is no folder .*absent"),
        ("out.csv/out.csv", "there is no folder .*out.csv"),
        (".", "it is a folder"),
        ("absent/", "it is a folder"),
        ("n" * 300, "cannot write .*nnn"),
    ],
)
def test_a_path_that_cannot_be_a_file_is_refused(tmp_path, earlier, name, message):
    with pytest.raises(SpecError, match=message):
        check_output(f"{tmp_path}/{name}")


@posix_only
def test_a_read_only_file_or_folder_is_refused(tmp_path, earlier):
    if os.geteuid() == 0:
        pytest.skip("root may write anywhere")
    earlier.chmod(0o444)
    with pytest.raises(SpecError, match="read-only"):
        check_output(earlier)
    (tmp_path / "locked").mkdir(0o555)
    with pytest.raises(SpecError, match="Permission denied"):
        check_output(tmp_path / "locked" / "new.csv")


@posix_only
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_an_input_is_recognised_under_another_name(tmp_path, earlier, link):
    link(earlier, tmp_path / "alias.csv")
    with pytest.raises(SpecError, match=r"same file as the input .*out\.csv"):
        check_output(tmp_path / "alias.csv", inputs=[earlier])


@posix_only
def test_a_link_to_itself_is_refused(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(SpecError, match="loop; choose"):
        check_output(tmp_path / "loop")


def test_a_file_is_replaced_only_once_the_new_one_is_whole(tmp_path, earlier):
    with replacing(earlier) as draft:
        draft.write_text("later")
        assert draft.suffix == ".csv"
        assert earlier.read_text() == "earlier"
    assert earlier.read_text() == "later"
    assert list(tmp_path.iterdir()) == [earlier]


@pytest.mark.parametrize(
    ("failure", "seen", "message"),
    [
        (OSError(errno.ENOSPC, "No space left"), ChipsimError, r"out\.csv: No space left"),
        (KeyboardInterrupt(), KeyboardInterrupt, None),
    ],
)
def test_a_failed_write_leaves_only_the_earlier_file(tmp_path, earlier, failure, seen, message):
    with pytest.raises(seen, match=message), replacing(earlier) as draft:
        draft.write_text("half")
        raise failure
    assert earlier.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [earlier]


@posix_only
def test_a_new_file_has_normal_permissions_and_an_old_one_keeps_its_own(tmp_path, earlier):
    normal = earlier.stat().st_mode
    earlier.chmod(0o604)
    for path in (earlier, tmp_path / "new.csv"):
        with replacing(path) as draft:
            draft.write_text("later")
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o604
    assert (tmp_path / "new.csv").stat().st_mode == normal


@posix_only
def test_a_link_stays_a_link(tmp_path, earlier):
    link = tmp_path / "link.csv"
    link.symlink_to(earlier.name)
    with replacing(link) as draft:
        draft.write_text("later")
    assert link.is_symlink()
    assert earlier.read_text() == "later"


@posix_only
def test_a_special_file_is_written_in_place(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    check_output(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as far_end:
        with replacing(pipe) as draft:
            draft.write_text("later")
        assert far_end.read() == "later"
    assert pipe.is_fifo()


@posix_only
def test_a_disk_that_is_already_full_is_refused_before_any_work(earlier):
    with pytest.raises(SpecError, match="cannot write"), room_for(0):
        check_output(earlier)


def test_init_writes_both_files_or_neither(command, folder, monkeypatch):
    write = Path.write_bytes

    def fill_the_disk(path, data):
        monkeypatch.setattr(Path, "write_bytes", Mock(side_effect=OSError(errno.ENOSPC, "full")))
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert command("init own").status == 2
    assert list((folder / "own").iterdir()) == []
