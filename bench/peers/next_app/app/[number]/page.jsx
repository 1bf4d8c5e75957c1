import Notice from "./notice";

export const generateStaticParams = () => Array.from({ length: 21 }, (_, number) => ({ number: String(number) }));

export default async function Page({ params }) {
  return <Notice number={(await params).number} />;
}
