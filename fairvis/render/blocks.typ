// Every other kind of block, and then the report itself.

#let small = 1em * 9.5 / 10.5

#let panel(edge, fill, body) = block(
  width: 100%,
  inset: (x: 11pt, y: 9pt),
  fill: fill,
  stroke: (left: 2pt + edge),
  body,
)

#let paragraph(data) = {
  let words = prose(data.text)
  if data.style == "lead" {
    block(below: 17pt, text(size: 14pt, par(leading: 0.55em, words)))
  } else if data.style == "muted" {
    text(size: small, fill: muted, par(words))
  } else if data.style == "warning" {
    panel(tone("inconclusive"), tone("attention"), par(words))
  } else if data.style == "quote" {
    panel(muted, tone("panel"), par(words))
  } else { par(words) }
}

#let statement(data) = block(breakable: data.text.len() + data.detail.len() > 1500, above: 11pt, below: 11pt, grid(
  columns: (18pt, 1fr),
  align(left, box(figure(alt: data.mark.words, sign(data.mark)))),
  par({
    prose(data.text)
    if data.detail != "" { linebreak() + text(size: small, fill: muted, prose(data.detail)) }
  }),
))

#let to-fill-in = box(
  fill: tone("attention"),
  stroke: 0.4pt + tone("inconclusive").lighten(55%),
  radius: 2pt,
  inset: (x: 5pt),
  outset: (y: 2.6pt),
  text(fill: tone("inconclusive"), weight: "semibold", report.words.fill_in),
)

#let facts(data, labels: 28%, air: 5.5pt) = block(above: 2pt + 2 * air, below: 14pt, {
  set text(size: 1em * 9.8 / 10.5)
  set par(leading: 0.5em)
  table(
    columns: (labels, 100% - labels),
    inset: (x, y) => (left: 0pt, right: if x == 0 { 10pt } else { 0pt }, y: air),
    stroke: (y: hairline, x: none),
    ..for (label, value, is-digest) in data.items {
      let shown = if value == none { to-fill-in } else if is-digest {
        text(font: "DejaVu Sans Mono", size: 7.6pt, prose(value, room: 340pt))
      } else { prose(value, room: 340pt) }
      let cell = table.cell.with(breakable: value != none and value.len() > 400)
      (cell(text(fill: muted, prose(label, room: 120pt))), cell(shown))
    },
  )
})

#let tiles(data) = block(breakable: false, above: 18pt, below: 14pt, {
  let colours = data.counts.map(((mark, count)) => if count == "0" { "muted" } else { mark.tone })
  grid(
    columns: (1fr,) * data.counts.len(),
    column-gutter: 8pt,
    inset: (x: 10pt, y: 10pt),
    fill: tone("panel"),
    stroke: (x, y) => (top: 2pt + tone(if colours.at(x) == "muted" { "line" } else { colours.at(x) })),
    ..data.counts.zip(colours).map((((mark, count), colour)) => {
      block(below: 8pt, text(size: 24pt, weight: "semibold", fill: tone(colour), count))
      sign(mark + (tone: colour)) + " " + mark.words
    }),
  )
})

#let lines-to-sign(values, above) = grid(
  columns: (5fr, 5fr, 3fr),
  column-gutter: 16pt,
  ..values.map(value => grid.cell(
    align: bottom,
    inset: (top: above, bottom: 4pt),
    stroke: (bottom: 0.5pt + ink),
    prose(value, room: 130pt) + box(height: 7pt),
  )),
  ..report.words.signature.map(field => pad(top: 4pt, text(size: 8.5pt, fill: muted, field))),
)

#let sign-off(data) = block(
  width: 100%,
  breakable: data.signers.len() > 5 or data.signers.fold(data.statement.len(), (length, signer) => (
    length + signer.conclusion.len() + 90 * signer.conclusion.matches("\n").len()
  )) > 1500,
  above: 14pt,
  inset: 15pt,
  stroke: (top: 2pt + ink, rest: hairline),
  {
    par(prose(data.statement))
    for (capacity, name, signature, date, conclusion) in data.signers {
      block(above: 18pt, below: 0pt, sticky: true, text(weight: "semibold", prose(capacity)))
      if conclusion != "" {
        block(above: 8pt, below: 0pt, paragraph((text: conclusion, style: "quote")))
      }
      block(breakable: false, above: 0pt, lines-to-sign((name, signature, date), 18pt))
    }
  },
)

// Each signer takes one row, so that the summary can be signed on its own last page.
#let brief-sign-off(data) = {
  par(prose(data.statement))
  for (capacity, name, signature, date, conclusion) in data.signers {
    block(above: 11pt, below: 0pt, grid(
      columns: (16%, 84%),
      pad(top: if conclusion == "" { 12pt } else { 0pt }, text(weight: "semibold", prose(capacity))),
      {
        if conclusion != "" { block(below: 0pt, emph(prose(conclusion, room: 380pt))) }
        block(breakable: false, above: 0pt, lines-to-sign((name, signature, date), 12pt))
      },
    ))
  }
}

#let section(data) = heading(level: data.level, prose(data.text))

#let kinds = (
  heading: section,
  paragraph: paragraph,
  bullets: data => if data.items != () { list(..data.items.map(prose)) },
  statement: statement,
  facts: data => if data.items != () { facts(data) },
  tiles: data => if data.counts != () { tiles(data) },
  table: exhibit,
  signoff: sign-off,
)

#let opens-page(data) = data.at("on_new_page", default: false)

#let flow(blocks, kinds) = for (position, data) in blocks.enumerate() {
  if position > 0 and opens-page(data) { pagebreak(weak: true) }
  let around = blocks.slice(calc.max(position - 1, 0), calc.min(position + 2, blocks.len()))
  // A heading and a few words on a table are not left behind when the table moves to a new page.
  let introduces = around.map(other => other.type) == ("heading", "paragraph", "table")
  let body = kinds.at(data.type)(data)
  if introduces and data.text.len() < 600 { block(sticky: true, body) } else { body }
}

// It fills the page's width. A picture of a few groups with short names is drawn larger.
#let summary-chart(width, data) = {
  let chart = data.at("overview", default: none)
  let length(row) = (row.section + row.label + row.cells.at(1).text).len()
  if chart == none {
    if data.picture != none { data.columns.at(data.picture).width += width.pt() - report.width }
    exhibit(data)
  } else if chart.columns.len() == 2 and chart.rows.len() <= 8 and chart.rows.all(row => length(row) < 60) {
    block(above: 18pt, below: 18pt, scale(120%, origin: top + left, reflow: true, block(width: width / 1.2, exhibit(data))))
  } else { block(above: 17pt, below: 17pt, exhibit(data)) }
}

// A page of the summary is measured, and set a little smaller if it would run over. What would
// not fit even then, such as a conclusion of many paragraphs, runs on at its full size.
#let summary-page(top-matter, blocks) = context {
  let width = report.width * 1pt
  let body(factor) = {
    show heading.where(level: 1): set text(size: 13pt)
    show heading.where(level: 1): set block(above: 17pt, below: 9pt)
    set par(leading: 0.55em, spacing: 0.95em)
    top-matter
    flow(blocks, kinds + (
      facts: facts.with(labels: 16%, air: 3.5pt),
      table: summary-chart.with(width / factor),
      signoff: brief-sign-off,
    ))
  }
  let room = page.height - margin.top - margin.bottom - 1pt
  let sized(factor) = block(width: width / factor, body(factor))
  let factor = (1, 0.95, 0.9, 0.85, 0.8, 0.76).find(it => measure(sized(it)).height * it <= room)
  if factor in (1, none) { body(1) } else {
    scale(factor * 100%, origin: top + left, reflow: true, sized(factor))
  }
}

#let appendix(opening, blocks) = {
  set text(size: 9.5pt)
  show heading: set text(weight: "regular")
  [#section(opening) <appendix>]
  block(below: 22pt, {
    set outline.entry(fill: repeat(gap: 0.3em, text(fill: muted, ".")))
    outline(title: none, target: heading.where(level: 1).after(<appendix>, inclusive: false))
  })
  show heading.where(level: 1): set text(size: 13pt)
  show heading.where(level: 1): set block(above: 20pt, below: 9pt)
  show heading.where(level: 2): set text(size: 11pt, fill: ink, style: "italic")
  show heading.where(level: 2): set block(above: 15pt, below: 8pt)
  show heading.where(level: 3): set text(size: 9.5pt, style: "italic")
  flow(blocks, kinds + (table: data => exhibit(data + (size: calc.min(data.at("size", default: 8.5), 8.5)))))
}

#if report.appendix_at == none { masthead + flow(report.blocks, kinds) } else {
  let summary = report.blocks.slice(0, report.appendix_at)
  let starts = range(summary.len()).filter(at => at == 0 or opens-page(summary.at(at)))
  for (start, end) in starts.zip(starts.slice(1) + (summary.len(),)) {
    summary-page(if start == 0 { masthead }, summary.slice(start, end))
    pagebreak(weak: true)
  }
  // The list of sections gives way to an outline, which has their pages.
  let (opening, _, ..rest) = report.blocks.slice(report.appendix_at)
  appendix(opening, rest)
}
