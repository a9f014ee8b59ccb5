// The browser's half of explorer/widgets/upload.py. Files go in chunks, each awaited, to stay below the socket's limit.

const CHUNK_BYTES = 1_000_000

const base64 = (blob) =>
  new Promise((resolve) => {
    const reader = new FileReader()
    reader.onload = () => resolve(reader.result.split(",").pop())
    reader.readAsDataURL(blob)
  })

export function render({model, el}) {
  const input = Object.assign(document.createElement("input"), {type: "file", hidden: true, accept: model.accept, multiple: model.multiple})
  const button = Object.assign(document.createElement("button"), {className: model.compact ? "compact" : "zone"})
  const relabel = () => (button.textContent = model.label)
  el.append(button, input)
  relabel()
  model.on("label", relabel)

  let answer = null
  model.on("msg:custom", (accepted) => answer?.(accepted))
  const send = (message) => new Promise((resolve) => ((answer = resolve), model.send_msg(message)))

  async function transfer(files) {
    if (files.reduce((size, file) => size + file.size, 0) > model.max_bytes) return send({kind: "too-large"})
    await send({kind: "begin"})
    for (const file of files) {
      if (!(await send({kind: "file", name: file.name}))) return
      for (let start = 0; start < file.size; start += CHUNK_BYTES) {
        if (!(await send({kind: "chunk", content: await base64(file.slice(start, start + CHUNK_BYTES))}))) return
      }
    }
    await send({kind: "end"})
  }

  async function upload(files) {
    if (!files.length || button.disabled) return
    button.disabled = true
    await transfer([...files].slice(0, model.multiple ? undefined : 1)).finally(() => (button.disabled = false))
    input.value = ""
  }

  button.onclick = () => input.click()
  input.onchange = () => upload(input.files)
  button.ondragover = (event) => event.preventDefault()
  button.ondrop = (event) => (event.preventDefault(), upload(event.dataTransfer.files))
}
