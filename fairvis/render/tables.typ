// Tables, and the pictures in the rows of an interval chart.

#let at(place) = place * 1%
#let shade = tone("fail").transparentize(92%)
#let centred(x, shape) = place(left + horizon, dx: at(x) - 10pt, box(width: 20pt, align(center, shape)))
#let stretch(ends, height, fill) = place(left + horizon, dx: at(ends.first()), rect(
  width: at(ends.last() - ends.first()),
  height: height,
  fill: fill,
))
#let dot(x, colour) = centred(x, circle(radius: 2.9pt, fill: colour, stroke: 0.5pt + white))
#let diamond(x, colour) = centred(x, rotate(45deg, square(size: 4.8pt, fill: colour)))
#let arrow(x, way, colour) = centred(x, rotate(90deg * way, polygon.regular(size: 7pt, fill: colour)))

#let guides(drawing) = pdf.artifact({
  let guide(x, stroke) = place(top + left, dx: at(x), line(angle: 90deg, length: 100%, stroke: stroke))
  if drawing.shaded != none { stretch(drawing.shaded, 100%, shade) }
  guide(drawing.equal, 0.5pt + muted)
  if drawing.limit != none {
    guide(drawing.limit, (paint: tone("fail"), thickness: 0.6pt, dash: (2pt, 2pt)))
  }
})

// A row that may break across pages has no height of its own for the guides to fill.
#let picture(drawing, plot, is-tall) = {
  let colour = tone(plot.tone)
  if not is-tall { guides(drawing) }
  figure(alt: plot.description, box(width: 100%, height: if is-tall { 30pt } else { 10pt }, {
    if is-tall { guides(drawing) }
    if plot.band != none { stretch(plot.band, 9pt, muted.lighten(80%)) }
    if plot.bar != none { stretch(plot.bar, 9pt, colour.lighten(58%)) }
    if plot.line != none {
      stretch(plot.line, 1.3pt, colour)
      for (x, way, runs-off) in plot.line.zip((-1, 1), plot.runs_off) {
        if runs-off { arrow(x, way, colour) }
      }
    }
    if plot.dot != none { dot(plot.dot, colour) }
    if plot.is_reference { diamond(drawing.equal, colour) }
  }))
}

#let axis(drawing) = {
  set text(size: 8pt, weight: "regular")
  let label(x, words) = place(bottom + left, dx: at(x) - 30pt, box(width: 60pt, align(center, words)))
  if drawing.limit != none {
    let words = text(fill: tone("fail"), drawing.limit_label)
    block(width: 100%, height: 6pt, above: 4pt, below: 0pt, label(calc.clamp(drawing.limit, 8, 92), words))
  }
  pdf.artifact(block(width: 100%, height: 6pt, above: 4pt, {
    for (x, number) in drawing.ticks.filter(tick => tick.first() != drawing.limit) { label(x, number) }
  }))
}

#let key(drawing) = pdf.artifact({
  let samples = (
    bar: stretch((0, 100), 7pt, muted.lighten(58%)),
    dot: dot(50, muted),
    line: stretch((0, 100), 1.3pt, muted),
    arrow: stretch((0, 80), 1.3pt, muted) + arrow(80, 1, muted),
    reference: diamond(50, ink),
    band: stretch((0, 100), 7pt, muted.lighten(80%)),
    shade: stretch((0, 100), 7pt, shade),
  )
  for (kind, words) in drawing.key {
    box(width: 12pt, height: 5pt, samples.at(kind)) + h(4pt) + words + h(12pt)
  }
})

#let cell-body(cell) = {
  let words = text(weight: if cell.is_strong { "bold" } else { "regular" }, pieces(cell.text))
  if cell.mark == none { words } else {
    sign(cell.mark) + "\u{a0}" + text(fill: tone(cell.mark.tone), words)
  }
  if cell.detail != "" { linebreak() + text(size: 0.86em, fill: muted, pieces(cell.detail)) }
}

#let ruled(data) = {
  set text(size: data.size * 1pt, number-width: "tabular")
  set par(leading: 0.45em)
  let last = data.columns.len() - 1
  let half = calc.min(report.gap, 0.75 * report.width / calc.max(last, 1)) * 0.5pt
  let sides(x) = (
    left: if x == 0 { 0pt } else { half + data.columns.at(x).indent * 1pt },
    right: if x == last { 0pt } else { half },
  )
  let is-prose = data.picture == none and data.columns.all(column => not column.is_number)
  table(
    columns: data.columns.enumerate().map(((x, column)) => column.width * 1pt + sides(x).values().sum()),
    inset: (x, y) => sides(x) + (top: 5pt, bottom: 5pt),
    stroke: (x, y) => (
      top: if y == 0 { 1pt + ink } else if y == 1 { 0.5pt + muted } else { hairline },
      bottom: if y == 0 { 0.5pt + muted } else { hairline },
    ),
    align: (x, y) => {
      let side = if x == data.picture { center } else if data.columns.at(x).is_number { right } else { left }
      side + if y == 0 { bottom } else if is-prose { top } else { horizon }
    },
    table.header(..data.columns.enumerate().map(((x, column)) => {
      set text(size: 0.92em, weight: "semibold", fill: muted)
      pieces(column.title)
      if x == data.picture { axis(data.drawing) }
    })),
    ..for (y, row) in data.rows.enumerate() {
      let is-tall = row.any(cell => cell.is_tall)
      row.enumerate().map(((x, cell)) => if x == data.picture {
        let drawn = picture(data.drawing, data.drawing.plots.at(y), is-tall)
        table.cell(breakable: is-tall, inset: sides(x) + (y: 0pt), drawn)
      } else {
        table.cell(breakable: is-tall, cell-body(cell))
      })
    },
  )
}

#let hatch = tiling(size: (4pt, 4pt), line(start: (0%, 100%), end: (100%, 0%), stroke: 0.5pt + tone("line").darken(12%)))

// All groups and their crossings. `chart` is the block itself, with every cell filled in.
#let overview(chart, drawing) = {
  set text(size: 8pt, number-width: "tabular")
  set par(leading: 0.35em)
  let fitted(words, room) = {
    show regex("[^ /]{6,}"): word => context {
      if measure(word).width > room { word.text.clusters().join(box()) } else { word }
    }
    words
  }
  let marked(mark) = if mark.symbol != "" { box(width: 7pt, align(center, sign(mark))) + h(1.5pt) }
  let across = chart.columns.slice(2)
  let cell-of(row, at) = {
    let cell = row.cells.at(at, default: "")
    if type(cell) == str { (text: cell, mark: none) } else { cell }
  }
  let widest(parts, most) = calc.min(most, calc.max(0pt, ..parts.map(part => measure(part).width)) + 0.5pt)
  let runs(names) = names.dedup().map(name => (name, names.filter(other => other == name).len()))
  context {
    let cells = chart.rows.map(row => range(across.len()).map(at => cell-of(row, at + 2).text)).flatten()
    let square = calc.max(widest(cells, 44pt) + 12pt, calc.min(38pt, 168pt / calc.max(across.len(), 1)))
    let words-over(column) = {
      let is-alone = across.filter(other => other.section == column.section).len() == 1
      let words = column.title.split(" ").map(word => text(size: 7pt, word))
      words + if is-alone { column.section.split(" ").map(word => text(size: 7.5pt, strong(word))) }
    }
    let squares = across.map(column => calc.max(square, widest(words-over(column), 34pt) + 2pt))
    let free = report.width * 1pt - squares.sum(default: 0pt)
    let section = widest(chart.rows.map(row => strong(row.section)), free * 0.13)
    let name = widest(chart.rows.map(row => row.label), calc.max(free * 0.26, 64pt))
    let rate = widest(chart.rows.map(row => strong(cell-of(row, 0).text)) + chart.columns.first().title.split(" "), 50pt)
    let shared = free - section - name - rate - 29pt
    let result = widest(chart.rows.map(row => h(9pt) + cell-of(row, 1).text), calc.max(shared - 66pt, 66pt))
    // A narrow picture keeps every other number of its axis, and among them that of no gap.
    let before = drawing.ticks.filter(tick => tick.first() < drawing.equal).len()
    let is-narrow = widest(drawing.ticks.map(tick => tick.last()), 50pt) + 8pt > (shared - result) / calc.max(drawing.ticks.len(), 1)
    let ticks = drawing.ticks.enumerate().filter(((at, _)) => not is-narrow or calc.even(at - before))
    let title(body, ..rest) = table.cell(..rest, text(size: 7.5pt, fill: muted, body))
    let tall = (rowspan: if across == () { 1 } else { 2 })
    let crossing(cell) = {
      if cell.mark == none { return table.cell(align: center + horizon, text(fill: muted, cell.text)) }
      let (colour, is-few) = (tone(cell.mark.tone), cell.mark.tone == "insufficient_data")
      let tint = if cell.mark.tone == "fail" { 80% } else if cell.mark.tone == "ink" { 100% } else { 90% }
      table.cell(
        align: center + horizon,
        inset: (x: 0pt),
        fill: if is-few { hatch } else { colour.lighten(tint) },
        stroke: 1pt + white,
        if is-few and cell.text == "" { box(figure(alt: cell.mark.words, box(width: 1pt, height: 1pt))) } else {
          let figures = text(fill: colour, weight: if cell.mark.tone == "fail" { "bold" } else { "regular" }, cell.text)
          let body = if not is-few and cell.mark.symbol != "" { box(figure(alt: cell.mark.words, marked(cell.mark))) } + figures
          if cell.is_strong { box(stroke: 0.5pt + ink, outset: (x: 1pt, y: 2.2pt), radius: 1pt, body) } else { body }
        },
      )
    }
    table(
      columns: (section + 4pt, name + 4pt, rate + 8pt, 1fr, result + 13pt) + squares,
      inset: (x, y) => (left: if x == 4 { 5pt } else { 0pt }, right: if x == 4 { 7pt } else if x == 2 { 8pt } else if x < 2 { 4pt } else { 0pt }, y: 3.7pt),
      stroke: none,
      align: (x, y) => (if x == 2 { right } else if x == 3 or x > 4 { center } else { left }) + if y < tall.rowspan { bottom } else { horizon },
      table.header(
        title(chart.label_title, colspan: 2, ..tall),
        title(chart.columns.at(0).title, ..tall),
        title(chart.measure + axis(drawing + (ticks: ticks.map(pair => pair.last()))), ..tall),
        title(chart.columns.at(1).title, ..tall),
        ..runs(across.map(column => column.section)).map(((name, count)) => title(
          colspan: count,
          strong(fitted(if count > 1 { "Crossed with " } + name, calc.max(count * square, 36pt) - 2pt)),
        )),
        ..across.zip(squares).map(((column, width)) => title(inset: (x: 1pt, top: 0pt), text(size: 7pt, fitted(column.title, width - 2pt)))),
      ),
      ..for (y, row) in chart.rows.enumerate() {
        let (plot, verdict) = (drawing.plots.at(y), cell-of(row, 1))
        if y == 0 or chart.rows.at(y - 1).section != row.section {
          let count = chart.rows.slice(y).position(other => other.section != row.section)
          let rows = if count == none { chart.rows.len() - y } else { count }
          (table.hline(end: 5, stroke: 0.5pt + muted), table.cell(rowspan: rows, align: top, strong(fitted(row.section, section))))
        }
        (
          fitted(row.label, name),
          strong(cell-of(row, 0).text),
          table.cell(breakable: false, inset: 0pt, fill: if plot.tone == "insufficient_data" { hatch }, picture(drawing, plot, false)),
          par(hanging-indent: 8.5pt, marked(verdict.mark) + text(fill: tone(verdict.mark.tone), verdict.text)),
          ..range(across.len()).map(at => crossing(cell-of(row, at + 2))),
        )
      },
      table.hline(end: 5, stroke: 0.5pt + muted),
    )
  }
  block(above: 6pt, below: 0pt, par(leading: 0.6em, {
    for mark in chart.key { box(marked(mark) + mark.words) + h(7pt, weak: true) + " " }
    if drawing.plots.any(plot => plot.line != none) {
      box(pdf.artifact(box(width: 12pt, height: 5pt, stretch((0, 100), 1.3pt, muted) + dot(50, muted))) + h(3pt) + chart.interval)
    }
  }))
  if chart.note != "" { block(above: 6pt, text(fill: muted, prose(chart.note))) }
}

#let exhibit(data) = {
  if "overview" in data {
    return block(width: 100%, above: 12pt, below: 12pt, breakable: data.overview.rows.len() > 26, {
      block(sticky: true, below: 3pt, text(size: 9.5pt, weight: "semibold", prose(data.title)))
      overview(data.overview, data.drawing)
    })
  }
  let body = {
    if data.title != "" {
      block(sticky: true, below: 7pt, text(weight: "semibold", prose(data.title)))
    }
    if data.rows == () or data.columns == () { text(fill: muted, report.words.no_rows) } else {
      block(below: 7pt, ruled(data))
    }
    set text(size: 8.5pt, fill: muted)
    if data.picture != none and data.rows != () { block(above: 7pt, below: 7pt, key(data.drawing)) }
    if data.note != "" { block(above: 7pt, prose(data.note)) }
  }
  // A short table stays on one page with its title and its note.
  context {
    let is-long = data.rows.len() > 26 or measure(body, width: report.width * 1pt).height > 430pt
    block(width: 100%, above: 17pt, below: 20pt, breakable: is-long, body)
  }
}
