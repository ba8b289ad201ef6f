const search = document.querySelector("#search");
const group = document.querySelector("#group");
const entries = [...document.querySelectorAll("article")].map((element) => ({
  element,
  text: fold([...element.querySelectorAll(".searched")].map((part) => part.textContent).join(" ")),
}));

function fold(text) {
  return text.normalize("NFKC").toLowerCase();
}

function filter() {
  const words = fold(search.value).split(/\s+/);
  for (const { element, text } of entries) {
    const inGroup = !group?.selectedIndex || element.dataset.group === group.value;
    element.hidden = !(inGroup && words.every((word) => text.includes(word)));
  }
  document.querySelector("#shown").textContent = document.querySelectorAll("#entries article:not([hidden])").length;
}

search.addEventListener("input", filter);
group?.addEventListener("change", filter);
