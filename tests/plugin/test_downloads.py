import sys
from unittest import mock
from urllib.error import URLError

import nltk
import textattack
from textattack.shared.utils import install

from textattack_a2t.plugin import hook


def test_the_first_import_is_quiet_without_nltks_hosts(monkeypatch, capsys):
    unreachable = mock.Mock(side_effect=URLError("no route"))
    monkeypatch.setattr(nltk.downloader.Downloader, "_update_index", unreachable)
    monkeypatch.setitem(sys.modules, "stanza", None)
    download = nltk.download
    hook._import_textattack(lambda _: install._post_install(), textattack)
    shown = capsys.readouterr()
    [line] = (shown.out + shown.err).splitlines()
    assert "NLTK" in line and unreachable.call_count == 1 and nltk.download is download
