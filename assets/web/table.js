// The browser's half of explorer/widgets/table.py. Cells are updated in place, so typing and focus survive.

export function render({model, el, view}) {
  const table = el.appendChild(document.createElement("table"))
  const source = model.source ? view.model.document.get_model_by_name(model.source) : null
  const setText = (node, text) => node.textContent !== String(text ?? "") && (node.textContent = text ?? "")

  function editor(column, row) {
    const send = (value) => model.send_msg({row, key: column.key, value})
    const field = document.createElement(column.edit == "button" ? "button" : "input")
    field.ariaLabel = `${column.label || column.help}, row ${row + 1}`
    if (column.edit == "check") field.type = "checkbox"
    if (column.edit == "button") field.onclick = () => send(null)
    field.oninput = () => (field.typing = true)
    field.onblur = () => (field.typing = false)
    field.onchange = () => {
      field.typing = false
      send(column.edit == "check" ? field.checked : field.value)
    }
    return field
  }

  function addRow(index) {
    const body = table.createTBody()
    const line = body.insertRow()
    body.fields = model.columns.map((column) => {
      const cell = Object.assign(line.insertCell(), {className: `${column.align ?? ""} ${column.edit ?? ""}`})
      return cell.appendChild(column.edit ? editor(column, index) : document.createElement("span"))
    })
    body.mark = document.createElement("i")
    line.cells[0].prepend(body.mark)
    body.note = Object.assign(body.insertRow().insertCell(), {colSpan: model.columns.length, className: "note"})
  }

  function draw() {
    const rows = source ? Array.from({length: source.get_length() ?? 0}, (_, i) => source.get_row(i)) : model.rows
    while (table.tBodies.length > rows.length) table.lastChild.remove()
    while (table.tBodies.length < rows.length) addRow(table.tBodies.length)
    rows.forEach((row, index) => {
      const body = table.tBodies[index]
      body.classList.toggle("stale", Boolean(row.stale))
      body.mark.style.color = row.colour ?? ""
      setText(body.mark, row.mark)
      setText(body.note, row.note)
      model.columns.forEach(({key, edit}, at) => {
        const field = body.fields[at]
        if (edit == "check") field.checked = Boolean(row[key])
        else if (edit != "text") setText(field, row[key])
        else if (!field.typing) field.value = row[key] ?? ""
      })
    })
  }

  function rebuild() {
    table.replaceChildren()
    const heading = table.createTHead().insertRow()
    for (const {label, help = "", align = ""} of model.columns) {
      heading.append(Object.assign(document.createElement("th"), {textContent: label, title: help, className: align}))
    }
    draw()
  }

  source?.properties.data.change.connect(draw)
  model.on("rows", draw)
  model.on("msg:custom", draw)
  model.on("columns", rebuild)
  rebuild()
}
