"""The smallest valid files of the binary formats."""

import io
import zipfile


def pdf(*pages):
    """Each page is a line of text, a list of (x, y, size, text) and drawing commands, or None for a blank picture."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, text in enumerate(pages):
        parts = (
            [(72, 500, 12, text)]
            if isinstance(text, str)
            else text or ["q 600 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x\nEI\nQ"]
        )
        body = "\n".join(p if isinstance(p, str) else "BT /F1 {2} Tf {0} {1} Td ({3}) Tj ET".format(*p) for p in parts)
        resources = "/MediaBox [0 0 612 792] /Resources << /Font << /F1 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {5 + 2 * n} 0 R >>")
        objects.append(f"<< /Length {len(body)} >>\nstream\n{body}\nendstream")
    out, offsets = "%PDF-1.4\n", ""
    for number, body in enumerate(objects, 1):
        offsets += f"{len(out):010} 00000 n \n"
        out += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{offsets}trailer\n<< /Size {size} /Root 1 0 R >>"
    return f"{out}{table}\nstartxref\n{len(out)}\n%%EOF\n".encode()


def archive(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, text in files.items():
            zipped.writestr(name, text)
    return data.getvalue()


def word_part(tag, inside):
    spaces = 'xmlns:w="{0}wordprocessingml/2006/main" xmlns:m="{0}officeDocument/2006/math"'
    return f"<w:{tag} {spaces.format('http://schemas.openxmlformats.org/')}>{inside}</w:{tag}>"


def paragraph(text):
    return f"<w:p><w:r><w:t>{text.replace(chr(10), '</w:t><w:br/><w:t>')}</w:t></w:r></w:p>"


def docx(*texts, **parts):
    body = word_part("document", f"<w:body>{''.join(map(paragraph, texts))}</w:body>")
    return archive({"word/document.xml": body} | {f"word/{name}.xml": part for name, part in parts.items()})


def saved(document, *args, **options):
    document.save(data := io.BytesIO(), *args, **options)
    return data.getvalue()


def picture(*lines, tilt=0):
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGB", (800, 300), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((40, 60 + 44 * number), line, "black", ImageFont.load_default(30))
    return image.rotate(tilt, Image.Resampling.BICUBIC, fillcolor="white")


def epub(text):
    package = '<package><manifest><item id="c" href="c.xhtml"/></manifest><spine><itemref idref="c"/></spine></package>'
    container = '<container><rootfiles><rootfile full-path="book/p.opf"/></rootfiles></container>'
    chapter = f"<html><body><p>{text}</p></body></html>"
    return archive({"META-INF/container.xml": container, "book/p.opf": package, "book/c.xhtml": chapter})
