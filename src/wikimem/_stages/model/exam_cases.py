"""The cases of the exams. They are model-labelled, and none of them is in a prompt."""

# A title, and sentences that should be kept (True), skipped (False), or kept at most as a proposal (None).
READ: tuple[tuple[str, tuple[tuple[str, bool | None], ...]], ...] = (
    ("Ferry office", (
        ("Morning, everyone.", False), ("The night ferry sails at 23:15.", True), ("Captain Rusu commands her.", True),
        ("Bicycles travel free.", True), ("Lev thinks we could add a bar.", None), ("The hull was painted in 2019.", True),
    )),
    ("Chat", (
        ("Hi there!", False), ("I keep two goats on the meadow behind the house.", True),
        ("What would you do in my place?", False), ("I am allergic to walnuts, by the way.", True), ("Thanks a lot.", False),
    )),
    ("Schachklub", (
        ("Der Schachklub trifft sich freitags im Rathaus.", True), ("Frau Okoro trainiert die Jugend.", True),
        ("Vielleicht kaufen wir neue Uhren.", None), ("Die Bretter lagern im Keller.", True), ("Bis bald!", False),
    )),
    ("Observatory board", (
        ("Welcome and apologies.", False), ("The board decided to close the dome in winter.", True),
        ("The mirror is 60 cm wide.", True), ("Should we charge schools?", None), ("Yara Bloom will write the grant report.", True),
        ("Visitors must book a day ahead.", True), ("That is all for today.", False),
    )),
)  # fmt: skip

PAGES = (
    ("Night ferry", "system", "The night ferry sails at 23:15."),
    ("Harbour fees", "concept", "Yachts pay 18 euros a night."),
    ("Summer fair", "project", "The fair is on the quay in July."),
    ("Pump 1", "system", "Pump 1 drains the dry dock."),
)
# The subject and text of claims, with the page of each. Claims with the same number share a new page.
FILE: tuple[tuple[tuple[str, str, str | int], ...], ...] = (
    (
        ("Late crossing", "The late crossing now takes cars.", "Night ferry"),
        ("Mooring", "Mooring a yacht will cost 20 euros.", "Harbour fees"),
        ("Lighthouse", "The lighthouse needs a new lamp.", 1), ("Band", "A brass band will play at the fair.", "Summer fair"),
        ("Lighthouse roof", "The lighthouse roof leaks.", 1), ("Pump 2", "Pump 2 serves the fish market.", 2),
        ("Stalls", "The fair has room for 30 stalls.", "Summer fair"), ("Seal survey", "The seal survey counted 44 pups.", 3),
    ),
    (
        ("Rusu", "Captain Rusu wants the night ferry to leave earlier.", "Night ferry"),
        ("Pump 1", "Pump 1 got a new seal.", "Pump 1"), ("Website", "The website moves to a new host.", 1),
        ("Discount", "Fishing boats pay half the harbour fee.", "Harbour fees"),
        ("Fireworks", "The July fair ends with fireworks.", "Summer fair"), ("Website", "The website will be in Dutch too.", 1),
        ("Ice plant", "The ice plant makes two tonnes a day.", 2), ("Cabins", "The ferry's cabins were refitted.", "Night ferry"),
    ),
)  # fmt: skip

# A new note, and old statements with whether the note outdates each.
JUDGE: tuple[tuple[str, tuple[str, ...], tuple[tuple[str, bool], ...]], ...] = (
    ("Night ferry", ("Rusu handed the bridge to Captain Idowu and has gone ashore for good.", "A bicycle ticket is 3 euros from today.", "Lev would like her to sail at midnight."), (
        ("Captain Rusu commands the night ferry.", True), ("Bicycles travel free.", True),
        ("The night ferry sails at 23:15.", False), ("The hull is white.", False),
    )),
    ("User", ("The meadow feels empty since the goats went to my cousin's farm.", "I picked up Italian too this year.", "I ran my tenth half marathon on Sunday."), (
        ("I keep two goats on the meadow.", True), ("I have run seven half marathons so far.", True),
        ("I speak Polish.", False), ("I am allergic to walnuts.", False),
    )),
    ("Schachklub", ("Seit Mai spielen wir dienstags in der Bücherei.", "Die neuen Uhren kaufen wir doch nicht.", "Herr Lenz gibt zusätzlich einen Kurs für Senioren."), (
        ("Der Schachklub trifft sich freitags im Rathaus.", True), ("Wir werden neue Uhren kaufen.", True),
        ("Frau Okoro trainiert die Jugend.", False), ("Der Klub wurde 1952 gegründet.", False),
    )),
    ("Observatory", ("With the heater in, the dome stays open all year.", "Just turn up: the booking form is history.", "The small telescope has a 20 cm mirror."), (
        ("The dome is closed in winter.", True), ("Visitors must book a day ahead.", True),
        ("The main mirror is 60 cm wide.", False), ("Yara Bloom writes the grant reports.", False),
    )),
    ("Photo archive", ("All scans now sit on the university's server, and the USB disks have been wiped.", "A recount gave 11,200 negatives.", "Omar covered the desk while Bea was at the dentist."), (
        ("The scans are kept on USB disks.", True), ("The archive holds about 9,000 negatives.", True),
        ("Bea staffs the desk.", False), ("Scans are made at 1200 dpi.", False),
    )),
    ("Larch bridge", ("Traffic has been crossing the Larch bridge since Easter.", "The final bill was 4.1 million.", "The council is asking whether lorries should be let on."), (
        ("The Larch bridge is under construction.", True), ("The bridge is expected to cost 3 million.", True),
        ("Lorries are banned from the bridge.", False), ("The bridge was designed by Studio Vey.", False),
    )),
    ("Newsletter", ("Nobody read the printed copies, so it is e-mail only from now on.", "Gus found a buyer for the colour printer, who collected it today.", "We also started a podcast."), (
        ("The newsletter is printed and posted to members.", True), ("We own a colour printer.", True),
        ("The newsletter comes out every month.", False), ("Gus edits the newsletter.", False),
    )),
    ("Piscine", ("Le grand bassin a rouvert après les travaux.", "L'eau y est maintenant à 29 degrés.", "Le sauna ferme à 20 h."), (
        ("Le grand bassin est fermé pour travaux.", True), ("L'eau du grand bassin est à 26 degrés.", True),
        ("La piscine ferme à 22 h.", False), ("Le bonnet est obligatoire.", False),
    )),
)  # fmt: skip

# A passage, a sentence that it supports, and one that it does not.
CHECK = (
    ("Uma trains Vik, who joined the bakery in May.", "Vik is trained by Uma.", "Vik trains Uma."),
    ("A day pass is 9 euros and a week pass is 40 euros.", "A pass for one day costs 9 euros.", "A week pass is 9 euros and a day pass is 40 euros."),
    ("The gate does not lock by itself.", "Someone has to lock the gate, as it is not self-locking.", "The gate locks by itself."),
    ("The talk was moved to Room 5. The projector is new.", "The talk will be in Room 5.", "The talk was moved to Room 5 because the projector is new."),
    ("Lev suggested that we could add a bar.", "Lev proposed adding a bar.", "It was decided to add a bar."),
    ("Most of the 12 hives survived the frost.", "The majority of the hives came through the frost.", "All 12 hives survived the frost."),
    ("Ida is the treasurer. She reports to Noel.", "The treasurer, Ida, reports to Noel.", "Noel is the treasurer."),
    ("Pia works at the café when her studio is too cold.", "Pia sometimes works in the café.", "Pia is employed by the café."),
    ("Der Aufzug wird im Oktober repariert.", "Die Reparatur des Aufzugs ist im Oktober.", "Der Aufzug wurde schon repariert."),
    ("Sales rose from 200 to 350 units.", "Sales went up to 350 units.", "Sales fell from 350 to 200 units."),
    ("We stopped using the freezer after it leaked.", "The freezer is no longer in use.", "We use the freezer, though it leaked."),
    ("The permit arrived before the crane did.", "The crane came after the permit.", "The permit arrived after the crane."),
    ("The path is open to walkers and riders.", "Riders may use the path.", "The path is open to walkers, riders and cyclists."),
    ("If it rains, the match moves indoors.", "Rain would move the match indoors.", "The match has moved indoors."),
    ("Agenda: vote on the new logo.", "A vote on the new logo was on the agenda.", "The new logo was approved."),
    ("Kai thinks that the soil is too acid, and Jo disagrees.", "Kai and Jo disagree about the soil.", "Kai and Jo think that the soil is too acid."),
)  # fmt: skip

NOTES = (
    ("2024-02-01", "The night ferry sails at 23:15."), ("2024-02-01", "Captain Rusu commands her."),
    ("2024-02-01", "She has 14 cabins."), ("2024-02-01", "Bicycles travel free."),
    ("2024-08-01", "Rusu handed the bridge to Captain Idowu."), ("2024-08-01", "A bicycle ticket is 3 euros from today."),
    ("2024-08-01", "The bar closed because nobody used it."),
)  # fmt: skip
# A question, and the position of the note that answers it.
ANSWER = (
    ("When does the night ferry sail?", 0), ("Who commands the night ferry?", 4), ("How many cabins are there?", 2),
    ("What does it cost to take a bicycle?", 5), ("Why did the bar close?", 6), ("Who was the captain in March?", 1),
    ("Which shipyard built the ferry?", None), ("May dogs come on board?", None),
)  # fmt: skip

# A page, and its claims, each with words that a sentence which cites it must have.
WRITE = (
    ("Night ferry", (
        ("The night ferry links Varn and Holm.", "Holm"), ("The night ferry sails at 23:15.", "23:15"),
        ("Captain Idowu commands the night ferry.", "Idowu"), ("A bicycle ticket costs 3 euros.", "3 euros"),
        ("The bar was closed because nobody used it.", "bar"), ("The night ferry has 14 cabins.", "14"),
        ("Lev proposed sailing at midnight.", "midnight"), ("The hull was painted in 2019.", "2019"),
    )),
    ("Photo archive", (
        ("The archive holds 11,200 negatives.", "11,200"), ("Scans are made at 1200 dpi.", "1200"),
        ("The scans are kept on the university's server.", "server"), ("Bea staffs the desk.", "Bea"),
        ("The USB disks were wiped, since two had failed.", "USB"), ("The oldest negative is from 1908.", "1908"),
        ("Whether prints may be sold is open.", "print"), ("Omar will write a guide for visitors.", "Omar"),
    )),
)  # fmt: skip
