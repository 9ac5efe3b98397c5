// The front page's buttons show the claims of one verdict.
document.addEventListener("DOMContentLoaded", () => {
  const buttons = document.querySelectorAll(".claim-filter button");

  function show(verdict) {
    for (const button of buttons) {
      button.setAttribute("aria-pressed", button.value === verdict);
    }
    for (const claim of document.querySelectorAll(".claim")) {
      claim.hidden = verdict !== "" && claim.dataset.verdict !== verdict;
    }
  }

  for (const button of buttons) {
    button.addEventListener("click", () => show(button.value));
  }
  // A link to a claim must not lead to a hidden one.
  for (const link of document.querySelectorAll('a[href^="#claim-"]')) {
    link.addEventListener("click", () => show(""));
  }
});
