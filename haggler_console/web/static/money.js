// Amounts, written as the agent writes them.

export function money(amount, currency) {
  const style = currency ? { style: "currency", currency } : { minimumFractionDigits: 2 };
  return amount.toLocaleString("en-US", Number.isInteger(amount) ? { ...style, minimumFractionDigits: 0 } : style);
}

/** An estimate, without the cents that it cannot vouch for. */
export const about = (amount, currency) => money(amount >= 10 ? Math.round(amount) : amount, currency);

export const range = ({ low, high, currency }) => `${about(low, currency)} to ${about(high, currency)}`;
