// The browser's half of explorer/widgets/toolbar.py.

export function render({model, el}) {
  const buttons = model.buttons.map(([label, icon, help]) => {
    const button = Object.assign(document.createElement("button"), {ariaLabel: label, title: `${label}: ${help}`})
    button.dataset.icon = icon
    button.onclick = () => model.send_msg(label)
    button.append(Object.assign(document.createElement("span"), {textContent: label}))
    return el.appendChild(button)
  })
  const draw = () => buttons.forEach((button) => (button.disabled = model.inactive.includes(button.ariaLabel)))
  model.on("inactive", draw)
  draw()
}
