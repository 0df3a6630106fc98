"""Who is let in, what stays text, and which audio is served."""

import io
import re
import socket
import sys

import soundfile
from made_up import column, recording, store

from corpus.records.passages import Book

FLIP = {"kind": "label", "sentence": 1, "word": 1, "value": "true", "seen": "false"}


def test_every_route_but_the_static_files_needs_the_token(sea, client):
    rules = [rule for rule in client.application.url_map.iter_rules() if rule.endpoint != "static"]
    assert len(rules) > 15
    for rule in rules:
        path = re.sub(r"<.*?>", "1", re.sub(r"<any\((\w+).*?>", r"\1", rule.rule))
        for method in rule.methods:
            for query in ("", "token=", "token=secre", "token=%C3%A9"):
                answer = client.open(path, method=method, query_string=query, data=FLIP)
                assert answer.status_code == 403, (method, path)
                assert "secret" not in answer.text and "Tales" not in answer.text
    assert column(sea, "select count(*) from corrections") == [0]


def test_another_host_or_origin_is_refused_even_with_the_token(sea, client):
    for headers in [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"},
    ]:
        assert client.get("/?token=secret", headers=headers).status_code == 403
        assert client.post("/corrections?token=secret", data=FLIP, headers=headers).status_code == 403
        assert column(sea, "select count(*) from corrections") == [0]


def test_no_cookie_is_set_and_nothing_foreign_may_load(sea, client):
    headers = client.ask("/").headers
    assert "Set-Cookie" not in headers
    assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("same-origin", "no-store")
    policy = headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_text_and_names_stay_text(db, client, tmp_path):
    odd = "\"'><img src=x>{{7*7}}"
    book = Book(odd, odd, odd, odd, license=odd)
    store(
        db,
        recording(f"He wrote {odd} twice.", name=odd, book=book, audio=tmp_path / "<img src=x>"),
        aligner=odd,
    )
    db.corrections(odd).exclude(1)
    answers = [
        *map(
            client.ask, ("/", "/passages", "/books/1", "/speakers", "/parts/voices", "/runs", "/corrections")
        ),
        *map(client.ask, ("/passages/1", "/passages/1/runs")),
        client.ask("/passages/1/audio.wav", start=0, end=1),
        client.ask("/search", pattern="[]", book=odd),
        client.ask("/search", pattern=odd),
        client.ask("/search", sql="</textarea><img src=x>"),
        client.ask("/search", sql='select text as "<img src=x>", sentence_id from sentences'),
        client.ask("/", named=odd, run=odd),
    ]
    for answer in answers:
        assert "&lt;img" in answer.text and "<img" not in answer.text, answer.request.path
    assert "{{7*7}}" in answers[0].text


def test_sql_reads_only_the_views(sea, client):
    for query in [
        "select * from store.word",
        "select pg_read_file('PG_VERSION')",
        "delete from store.word",
        "with gone as (delete from store.word returning 1) select * from gone",
        "select 1; select 2",
    ]:
        assert client.ask("/search", sql=query).status_code == 400
        assert client.ask("/search.csv", sql=query).status_code in (400, 409)
        selecting = f"select 1 as sentence_id from ({query}) as rows"
        assert client.ask("/datasets", {"name": "taken"}, sql=selecting).status_code in (400, 409)
        assert column(sea, "select count(*) from words") == [15]


def test_sql_has_a_time_limit(sea, client, monkeypatch):
    monkeypatch.setattr("corpus.web.search._PAGE_LIMIT_S", 0.2)
    answer = client.ask("/search", sql="select pg_sleep(60)")
    assert answer.status_code == 400 and "0.2 s" in answer.text


def test_moved_and_changed_recordings_are_named_and_not_played(sea, client, tmp_path):
    def stretch():
        return client.ask("/passages/1/audio.wav", start=1, end=1.5)

    samples, rate = soundfile.read(io.BytesIO(stretch().data))
    assert (samples == soundfile.read(tmp_path / "one.wav")[0][rate : rate * 3 // 2]).all()
    (tmp_path / "moved").mkdir()
    moved = (tmp_path / "one.wav").rename(tmp_path / "moved" / "other.wav")
    assert "one.wav has moved" in stretch().text and "emphora relink" in stretch().text
    sea.relink(tmp_path)
    assert stretch().mimetype == "audio/wav"
    moved.write_bytes(moved.read_bytes()[:-2] + b"..")
    assert "other.wav has changed" in stretch().text


def test_a_wrong_address_gets_a_plain_answer(sea, client, loaded):
    for path, arguments in [
        ("/passages/2", {}),
        ("/passages/99999999999999999999", {}),
        ("/passages/1", {"word": "²"}),
        ("/passages/1", {"page": "-1"}),
        ("/passages/1", {"run": "none\0"}),
        ("/passages/2/runs", {}),
        ("/books/2", {"run": "paper", "endpoint": "x", "_external": "1", "self": "x"}),
        ("/passages/1/audio.wav", {"start": "nan", "end": 1}),
        ("/passages/1/audio.wav", {"start": 0, "end": 1e6}),
        ("/passages/1/audio.wav", {"path": "one.wav"}),
        ("/parts/sentences/99999999999999999999", {}),
        ("/parts/labels", {"model": ".", "text": "So."}),
        ("/experiment", {"name": "none"}),
        ("/static/../app.py", {}),
    ]:
        answer = client.ask(path, **arguments)
        assert answer.status_code in (400, 404, 409) and "That did not work" in answer.text, path
        assert not loaded


def test_a_port_in_use_and_a_missing_extra_are_named(db_url, emphora, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = emphora("serve", "--port", taken.getsockname()[1])
    assert outcome.code == 1 and "already in use" in outcome.err
    monkeypatch.setitem(sys.modules, "flask", None)
    assert "extra [web]" in emphora("serve").err
