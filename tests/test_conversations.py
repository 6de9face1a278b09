"""Chats, calls and mail: each turn has its speaker and its date, and nothing else is taken for their words."""

import json

import documents
import pytest

HOME, WORK = "I live in Porto.", "I work at Initech."
BOTH = {("Inês Brito", "Porto"), ("Kim Lee", "Initech")}
MARCH, APRIL = "1773482400", "1776160800"  # the 14th of each, in 2026
DATED = {
    "android.txt": f"14/03/2026, 09:12 - Kim Lee created group \"Plot\"\n14/03/2026, 09:13 - Inês Brito: hello\n{HOME}\n14/03/2026, 09:14 - Kim Lee: <Media omitted>\n02/04/2026, 18:40 - Kim Lee: {WORK}\n",
    "american.txt": f"3/14/26, 9:13\u202fAM - Inês Brito: {HOME}\n4/2/26, 12:40\u202fPM - Kim Lee: {WORK}\n",
    "iphone.txt": f"[14.03.26, 09:13:05] ~\u202fInês Brito: {HOME}\n\u200e[14.03.26, 09:14:00] Kim Lee: \u200eBild weggelassen\n[02.04.26, 18:40:00] Kim Lee: {WORK}\n",
    "zoom-chat.txt": f"2026-03-14 09:13:05 From Inês Brito (she/her) to Everyone:\n\t{HOME}\n2026-04-02 09:14:00 From Kim Lee to Everyone:\n\t{WORK}\n",
    "telegram.json": json.dumps({"chats": {"list": [{"name": "Plot", "messages": [
        {"type": "service", "date": "2026-03-01T10:00:00", "actor_id": "user1", "text": ""},
        {"type": "message", "date": "x", "date_unixtime": MARCH, "from": "Inês Brito", "text": ["I live in ", {"type": "bold", "text": "Porto"}, "."]},
        {"type": "message", "date": "x", "date_unixtime": APRIL, "from": "Kim Lee", "text": "I live in Oslo.", "forwarded_from": "Bo"},
        {"type": "message", "date": "x", "date_unixtime": APRIL, "from": "Kim Lee", "text": WORK},
    ]}]}}),
    "telegram.html": '<div class="history">' + "".join(
        f'<div class="message default"><div class="body"><div class="date" title="{day}.2026 10:00:00 UTC+01:00">10:00</div>{name}<div class="text">{said}</div></div></div>'
        for day, name, said in [("14.03", '<div class="from_name">Inês Brito</div>', "hello"), ("14.03", "", HOME), ("02.04", '<div class="from_name">Kim Lee</div>', WORK)]
    ) + "</div>",
    "discord.json": json.dumps({"channel": {"name": "plot"}, "messages": [
        {"type": "Default", "timestamp": f"2026-{day}T10:00:00+00:00", "timestampEdited": None, "content": said, "author": {"name": "x", "nickname": who}}
        for day, who, said in [("03-14", "Inês Brito", HOME), ("04-02", "Kim Lee", WORK)]
    ]}),
    "teams.json": json.dumps({"value": [
        {"messageType": "message", "createdDateTime": f"2026-{day}T10:00:00Z", "from": {"user": {"displayName": who}}, "body": {"content": f"<p>{said}</p>"}}
        for day, who, said in [("04-02", "Kim Lee", f"<blockquote>{HOME}</blockquote>{WORK}"), ("03-14", "Inês Brito", HOME)]
    ]}),
}  # fmt: skip
CALLS = {
    "zoom.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\nInês Brito (she/her): {HOME}\n\n00:02.000 --> 00:03.000\nKim Lee | Sales: {WORK}\n",
    "teams.vtt": f"WEBVTT\n\n00:01.000 --> 00:02.000\n<v Inês Brito>{HOME}</v>\n\n00:02.000 --> 00:03.000\n<v Kim Lee (Guest)>{WORK}</v>\n",
    "cues.docx": documents.docx(f"0:0:0.0 --&gt; 0:0:3.1\nInês Brito\n{HOME}", f"0:0:4.0 --&gt; 0:0:7.9\nKim Lee\n{WORK}"),
    "teams.docx": documents.docx(f"Inês Brito   0:03\n{HOME}", f"Kim Lee   0:09\n{WORK}"),
    "cloud-chat.txt": f"00:01:02\tInês Brito:\t{HOME}\n00:03:04\tKim Lee:\t{WORK}\n",
    "captions.txt": f"[Inês Brito] 09:13:05\n{HOME}\n\n[Kim Lee] 09:13:09\n{WORK}\n",
}  # fmt: skip


@pytest.mark.parametrize("name", DATED)
def test_each_message_has_its_speaker_and_its_date(wiki, outside, name):
    wiki.ingest(outside(name, DATED[name]))
    assert wiki.facts() == BOTH and wiki.errors() == []
    assert (wiki.claim("Porto").valid_from[:10], wiki.claim("Initech").valid_from[:7]) == ("2026-03-14", "2026-04")


@pytest.mark.parametrize("name", CALLS)
def test_a_call_keeps_its_speakers_and_zooms_name_dates_it(wiki, outside, name):
    wiki.ingest(outside(f"GMT20260317-140002_{name}", CALLS[name]))
    assert wiki.facts() == BOTH and wiki.claim("Porto").valid_from == "2026-03-17"


def test_a_chat_whose_days_could_be_months_asks_for_the_order(wiki, outside):
    file = outside("chat.txt", f"03/04/26, 09:13 - Inês Brito: {HOME}\n")
    assert "date_order" in wiki.ingest(file).sources[0].reason
    wiki.configure('date_order = "mdy"')
    wiki.ingest(file)
    assert wiki.claim("Porto").valid_from[:10] == "2026-03-04"


def test_an_agenda_with_times_is_no_call(wiki, outside):
    wiki.ingest(outside("day.txt", "Coffee  9:00\nI live in Porto.\n\nLunch  12:30\nMaria Chen leads Project Atlas.\n"))
    assert not {"Coffee", "Lunch"} & {subject for subject, _ in wiki.facts()} and wiki.finds("Lunch")


SLACK = {
    "users.json": json.dumps([{"id": "U1", "name": "ib", "profile": {"real_name": "Inês Brito"}}, {"id": "U2", "real_name": "Kim Lee"}]),
    "channels.json": '[{"id": "C1", "name": "plot"}]',
    "plot/2026-03-14.json": json.dumps([
        {"type": "message", "subtype": "channel_join", "user": "U1", "ts": MARCH, "text": "<@U1> has joined the channel"},
        {"type": "message", "user": "U1", "ts": f"{MARCH}.0001", "text": HOME},
        {"type": "message", "user": "U1", "text": "It has no time."},
        {"type": "message", "user": "U1", "ts": f"{MARCH}.0002", "text": "<@U2> leads Kestrel."},
    ]),
}  # fmt: skip


@pytest.mark.parametrize("form", ["folder", "zip", "raw folder", "raw zip"])
def test_a_slack_export_gets_its_names_from_its_list_of_users(wiki, outside, form):
    write = (lambda name, data: wiki.write(f"raw/{name}", data)) if "raw" in form else outside
    if "zip" in form:
        given = write("export.zip", documents.archive(SLACK))
    else:
        given = [write(f"export/{name}", text) for name, text in SLACK.items()][0].parent
    [source] = (wiki.ingest() if "raw" in form else wiki.ingest(given)).sources
    assert wiki.facts() == {("Inês Brito", "Porto"), ("Kestrel", "Kim Lee")} and "message 3" in source.reason
    assert wiki.status().waiting == [] and wiki.ingest(given).commits == []


ASSISTANTS = {
    "MyActivity.json": [{"header": "Gemini Apps", "title": f"Prompted {HOME}", "time": "2026-03-14T10:00:00Z", "safeHtmlItem": [{"html": "<p>I live in Oslo.</p>"}]}],
    "grok.json": {"conversations": [{"conversation": {"title": "Home"}, "responses": [
        {"response": {"sender": "human", "message": HOME, "create_time": {"$date": {"$numberLong": f"{MARCH}000"}}}},
        {"response": {"sender": "ASSISTANT", "message": "I live in Oslo."}},
    ]}]},
    "voice.json": [{"title": "Home", "mapping": {"a": {"message": {"author": {"role": "user"}, "create_time": int(MARCH), "content": {
        "content_type": "multimodal_text", "parts": [{"content_type": "audio_transcription", "text": HOME}],
    }}}}}],
    "pasted.json": [{"name": "Home", "chat_messages": [
        {"sender": "human", "text": HOME, "created_at": "2026-03-14T10:00:00Z", "attachments": [{"extracted_content": "I live in Oslo."}]},
    ]}],
    "injected.json": [{"role": "user", "timestamp": MARCH, "content": said} for said in [
        "# AGENTS.md instructions for /x\n\nI live in Oslo.",
        *(f"<{tag}>I live in Oslo.</{tag}>" for tag in "user_shell_command skill turn_aborted bash-stdout task-notification ide_selection".split()),
        f"<command-name>/note</command-name><command-args>{HOME}</command-args>",
    ]],
}  # fmt: skip


@pytest.mark.parametrize("name", ASSISTANTS)
def test_only_what_the_user_typed_or_said_is_a_fact_about_them(wiki, outside, name):
    wiki.ingest(outside(name, json.dumps(ASSISTANTS[name])))
    assert [(c.subject, c.value, c.valid_from[:10]) for c in wiki.claims() if c.attribute == "location"] == [
        ("User", "Porto", "2026-03-14")
    ]


def test_a_coding_agents_folder_gives_its_conversations_alone(wiki, outside):
    outside("project/s1/tool-results/a.txt", "Bo Ek leads Kestrel.")
    outside("project/s1/subagents/a.meta.json", '{"name": "Helper", "lead": "Bo Ek"}')
    folder = outside("project/s1.jsonl", json.dumps({"message": {"role": "user", "content": HOME}})).parent
    assert [source.source for source in wiki.ingest(folder).sources] == ["raw/project/s1.jsonl"]


@pytest.mark.parametrize(
    "quoted",
    [
        "De : Bo Ek <bo@example.org>\nEnvoyé : lundi 13 avril 2026 09:00\nÀ : Al\nObjet : Atlas\n\n{}",
        "-----Oorspronkelijk bericht-----\nVan: Bo Ek\nVerzonden: maandag 13 april 2026 9:00\nAan: Al\nOnderwerp: Atlas\n\n{}",
        "发件人: Bo Ek <bo@example.org>\n发送时间: 2026年4月13日 9:00\n收件人: Al\n主题: Atlas\n\n{}",
        "Am 13.04.2026 um 09:00 schrieb Bo Ek <bo@example.org>:\n\n> {}",
    ],
)
def test_quoted_mail_in_any_language_is_searched_and_not_compiled(wiki, outside, quoted):
    own = "Place: Room 4\nTime: 3 May 2026 10:00\nHost: Al Roy\n\nMaria Chen leads Atlas."
    head = "From: al@example.org\nSubject: RE: Atlas\nContent-Type: text/plain; charset=utf-8\n"
    wiki.ingest(outside("a.eml", f"{head}\n{own}\n\n{quoted.format('Bo Ek leads Atlas.')}\n"))
    assert "Maria Chen" in wiki.values() and "Bo Ek" not in str(wiki.facts()) and wiki.finds("Bo Ek leads")
