// The browser's half of explorer/widgets/sliders.py. A range input, out of sight, serves the keyboard and screen readers.

const make = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties))

export function render({model, el}) {
  let [sent, waiting, held] = [0, null, null]

  // One value is in flight at a time, so a slow server builds up no lag.
  function send(message) {
    waiting = !message.settled && model.answered < sent ? message : null
    if (!waiting) model.send_msg({...message, number: ++sent})
  }

  const drawers = model.rows.map(({key, label, help}, index) => {
    const row = make(el, "div", {className: "slider"})
    make(make(row, "label", {textContent: label}), "span", {textContent: help, role: "tooltip"})
    const field = make(row, "input", {className: "field", ariaLabel: label, inputMode: "decimal"})
    const track = make(row, "div", {className: "track"})
    const range = make(track, "input", {type: "range", ariaLabel: label, ariaDescription: help})

    function show(value) {
      const {low, high, step, power} = model.rows[index]
      Object.assign(range, {min: low, max: high, step, value})
      track.style.setProperty("--at", `${100 * ((value - low) / (high - low)) ** (1 / power)}%`)
      if (!field.typing) field.value = +value.toPrecision(12)
    }

    function slide() {
      if (held?.key == key && held.text == range.value) return
      held = {key, text: range.value}
      show(range.valueAsNumber)
      send({...held, settled: false})
    }

    function follow(event) {
      const [{left, width}, {low, high, power}] = [track.getBoundingClientRect(), model.rows[index]]
      range.value = low + (high - low) * Math.max((event.clientX - left) / width, 0) ** power
      slide()
    }

    function release() {
      if (held?.key != key) return
      send({...held, settled: true})
      held = null
    }

    track.onmousedown = (event) => event.preventDefault() // or the input would lose the focus
    track.onpointerdown = (event) => {
      if (event.button != 0) return
      track.setPointerCapture(event.pointerId)
      range.focus({preventScroll: true})
      track.pressedAt = event.clientX
    }
    // Nothing moves on the press itself: a finger may only want to scroll.
    track.onpointermove = track.onpointerup = (event) => {
      const meant = held || event.type == "pointerup" || Math.abs(event.clientX - track.pressedAt) > 3
      if (meant && track.hasPointerCapture(event.pointerId)) follow(event)
    }
    track.onlostpointercapture = range.onkeyup = range.onblur = release
    range.oninput = slide
    field.oninput = () => (field.typing = true)
    field.onkeydown = (event) => event.key == "Enter" && field.onblur()
    field.onblur = () => {
      if (field.typing) send({key, text: field.value, settled: true})
      field.typing = false
    }
    return () => show(model.rows[index].value)
  })

  // Once all is answered the server's values are the latest, and a refused one gives way.
  function draw() {
    if (waiting) send(waiting)
    else if (!held && model.answered >= sent) drawers.forEach((each) => each())
  }

  sent = model.answered
  model.on("rows", draw)
  model.on("answered", draw)
  draw()
}
