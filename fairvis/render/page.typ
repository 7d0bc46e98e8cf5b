// The page and its type. tables.typ and blocks.typ follow this file, as one source.

#let report = json(bytes(sys.inputs.report))
#let tone(name) = rgb(report.colours.at(name))
#let (ink, muted, accent) = ("ink", "muted", "group").map(tone)
#let hairline = 0.5pt + tone("line").darken(6%)

// An empty box lets a line break, and adds nothing to text that is copied from the page.
#let pieces(words) = words.split("\u{200b}").join(box())
// A word is broken only if it is wider than its `room`.
#let prose(words, room: 440pt) = {
  // The scripts left out have no spaces, and Typst knows where their lines may break.
  let letter = "[^ \n\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
  show regex(letter + "{12,}"): word => context {
    if measure(word).width > room { word.text.clusters().join(box()) } else { word }
  }
  words
}
#let sign(mark) = text(
  font: ("DejaVu Sans Mono", "New Computer Modern Math"),
  // The shaded block fills its line, and the other symbols are drawn small.
  size: if mark.tone == "insufficient_data" { 0.8em } else { 1.15em },
  top-edge: 0.55em,
  weight: "bold",
  fill: tone(mark.tone),
  mark.symbol,
)

#set document(title: report.title, author: if report.author == "" { () } else { report.author })
// Typst carries these fonts, so the report looks the same on every computer. Other scripts fall
// back on the computer's own.
#set text(font: "Libertinus Serif", size: 10.5pt, fill: ink, lang: "en", hyphenate: false)
#set text(number-type: "lining", overhang: false)
#set par(leading: 0.62em, spacing: 1.15em)
#set list(marker: text(fill: accent, "•"), spacing: 0.75em, body-indent: 0.7em)
#let margin = (x: (210mm - report.width * 1pt) / 2, top: 20mm, bottom: 22mm + report.footer_lines * 9pt)
#set page(
  paper: "a4",
  margin: margin,
  footer-descent: 18pt,
  footer: context {
    set text(size: 8pt, fill: muted)
    grid(
      columns: (1fr, auto),
      column-gutter: 2em,
      inset: (top: 6pt),
      grid.hline(stroke: hairline),
      prose(report.footer, room: 380pt),
      [Page #counter(page).display() of #counter(page).final().first()],
    )
  },
)

#show title: set text(size: if report.title.len() > 70 { 20pt } else { 26pt }, weight: "semibold")
#show title: set par(leading: 0.4em)
#show title: set block(above: 11pt, below: 12pt)
#show heading: set text(weight: "semibold")
#show heading.where(level: 1): set text(size: 17pt)
#show heading.where(level: 1): set block(above: 24pt, below: 11pt)
#show heading.where(level: 2): set text(size: 13pt, fill: accent)
#show heading.where(level: 2): set block(above: 19pt, below: 9pt)
#show heading.where(level: 3): set text(size: 11pt)
#show heading.where(level: 3): set block(above: 15pt, below: 8pt)

#let masthead = block(width: 100%, inset: (top: 17pt, bottom: 14pt), below: 20pt, stroke: (top: 4pt + ink, bottom: hairline), {
  text(size: 9.5pt, weight: "bold", fill: accent, tracking: 0.9pt, prose(upper(report.kind)))
  title(prose(report.title))
  if report.byline != "" { text(fill: muted, prose(report.byline)) }
})
