import{l as e}from"./chunk-SRDXRCG3.js";var m=e("theme",matchMedia("(prefers-color-scheme: dark)").matches?"dark":"light");m.subscribe(t=>document.documentElement.dataset.theme=t);export{m as a};
