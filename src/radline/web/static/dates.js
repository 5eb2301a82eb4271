const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// "4 Mar 2024", as the server writes it; Intl would give "Sept". What is not an ISO date stays as it is.
export const day = (date) => date.replace(/^(\d{4})-(\d\d)-(\d\d)$/, (_, y, m, d) => `${+d} ${MONTHS[m - 1]} ${y}`);
