/** The whole lines that all the texts start with: the part of a prompt that one cache entry can serve. */
export function sharedLines([first = "", ...others]: string[]): string {
  let length = first.length;
  for (const other of others) {
    if (other.startsWith(first.slice(0, length))) continue;
    let same = 0;
    while (first[same] === other[same]) same++;
    length = same;
  }
  return first.slice(0, first.slice(0, length).lastIndexOf("\n") + 1);
}
