// The files of a drop or a file input, as {path, file}. Nothing is read here.

export function chosenFiles(input) {
  const files = [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
  input.value = ""; // so that the same file can be chosen again
  return files;
}

export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return filesIn(entry);
    const file = item.getAsFile();
    return [{ path: file.name, file }];
  });
  return (await Promise.all(found)).flat();
}

async function filesIn(entry) {
  if (entry.isFile) return [{ path: entry.fullPath, file: await new Promise(entry.file.bind(entry)) }];
  const reader = entry.createReader();
  const found = [];
  // A folder's entries come a batch at a time.
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
  return found;
}

export function saveFile({ name, text }) {
  // Without the signature, Excel reads a CSV in a legacy encoding.
  const blob = new Blob([name.endsWith(".csv") ? "\ufeff" : "", text]);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
